# Every example extension in one scenario. Run it with: go run ./ibchip run all.yaml
fabric: {topology: fat-tree, hosts: 16, levels: 2}
chip: {ports: 8, allocator: greedy}
tiers:
  leaf: {buffer: {shared: 64KiB, shared_policy: priority}}
  spine: {model: output-queued, params: {latency: 40}}
traffic:
  - {name: bulk, load: 0.5, size: 2KiB, messages: 50, sl: 1}
  - {name: token, workload: ring, params: {laps: 2}}
probes: [{name: hops}]
