# The workload of the peers' fat trees beside this file: 1,024 hosts under 32 leaves and
# 32 spines, four lanes, uniform load 0.5. The benchmark sets sizes and duration.
chip: {preset: ndr64, vls: 4}
fabric: {topology: fat-tree, hosts: 1024, levels: 2}
traffic:
  - {name: sl0, sl: 0, pattern: uniform, load: 0.125}
  - {name: sl1, sl: 1, pattern: uniform, load: 0.125}
  - {name: sl2, sl: 2, pattern: uniform, load: 0.125}
  - {name: sl3, sl: 3, pattern: uniform, load: 0.125}
run: {warmup: 10us}
