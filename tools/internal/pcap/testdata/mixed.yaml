# Every kind of packet that hosts make, on links of unlike speed and length.
chip: {preset: ndr64, ports: 6, vls: 4, mtu: 1024}
links:
  - {hosts: 1, vls: 2}
  - {hosts: 2, length: 100m, medium: fibre}
  - {hosts: 3, width: 1x}
traffic:
  - {name: long, pattern: uniform, load: 0.2, size: 3001B, sl: 3}
  - {name: tiny, pattern: uniform, load: 0.005, size: {0B: 1, 1B: 1, 4B: 1, 15B: 1, 23B: 1, 24B: 1}}
  - {name: ud, pattern: uniform, op: ud-send, load: 0.01, size: {1B: 1, 3B: 1, 8B: 1, 17B: 1, 256B: 1}, sl: 1}
  - {name: group, pattern: multicast, from: 0-1, to: 0-5, load: 0.02, size: {2B: 1, 500B: 1}, sl: 2}
  - {name: smp, from: 4, to: 5, op: smp, load: 0.03}
run: {warmup: 0, duration: 3us}
