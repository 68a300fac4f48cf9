# Both P_Key checks, for whole packets and for copies, and the packets that pass them all.
chip: {ports: 4, mtu: 256}
fabric:
  groups: {0xC000: 0-3}
  partitions:
    - {pkey: 0x10, full: 0, limited: 1-2}
    - {pkey: 0x20, full: "0,3"}
packets:
  - {from: 0, to: 1, pkey: 0x8010}
  - {from: 0, to: 3, pkey: 0x8010}
  - {from: 0, to: 3, pkey: 0x20, grh: true}
  - {from: 1, to: 0, pkey: 0x10}
  - {from: 1, to: 0, pkey: 0x8010}
  - {from: 1, to: 2, pkey: 0x10}
  - {from: 2, dlid: 0xC000, opcode: ud-send-only, grh: true, pkey: 0x10}
  - {from: 3, to: 1, vl: 15, pkey: 0x8030}
