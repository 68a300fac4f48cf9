# The workload of the peers' configurations beside this file: one 64-port
# switch, four lanes, uniform load 0.5. The benchmark sets sizes and duration.
chip: {preset: ndr64, vls: 4}
traffic:
  - {name: sl0, sl: 0, pattern: uniform, load: 0.125}
  - {name: sl1, sl: 1, pattern: uniform, load: 0.125}
  - {name: sl2, sl: 2, pattern: uniform, load: 0.125}
  - {name: sl3, sl: 3, pattern: uniform, load: 0.125}
run: {warmup: 10us}
