version: 1
chip: {preset: ndr64, ports: 2, clock: 1GHz, datapath: 64B, forwarding: cut-through, queueing: voq, allocator: islip, iterations: 2, read_ports: 1, pipeline: 71, vls: 1, mtu: 4096, buffer: {per_vl: 64KiB, egress: 16KiB, vl15: 1KiB, shared: 0B, chip_shared: 0B}, sl2vl: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], vlarb: {high: "", low: "0:64", high_limit: 0}}
link: {speed: NDR, width: 4x, length: 2m, medium: copper, fec: auto, phy_latency: 30ns, framing: 2B, credit_block: 64B, credit_update: {blocks: 16, timeout: 50ns}, ber: 0}
links: []
host: {latency: 0ns, buffer: 128KiB, drain: link, withhold: []}
fabric: {topology: single, hosts: 2, routes: {}, groups: {}}
traffic: []
packets:
  - {name: packets0, at: 0ns, from: 0, dlid: 2, slid: 1, sl: 0, vl: 0, opcode: uc-send-only, qp: 2, psn: 0, size: 8B, grh: false, count: 2, spacing: 0ns, damage: none, ignore_credit: false}
run: {warmup: 0ns, duration: until-done, seed: 1}
