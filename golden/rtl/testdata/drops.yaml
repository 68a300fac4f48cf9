# Every reason for a drop, among packets that pass.
chip: {ports: 6, vls: 2, mtu: 1024, buffer: {per_vl: 2KiB, vl15: 320B}}
fabric: {hosts: 5, routes: {100: 6}, groups: {0xC000: 0-4}}
links:
  - {hosts: 3, mtu: 256, sl2vl: [1, 15, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}
packets:
  - {from: 0, to: 1, size: 64B, count: 3}
  - {from: 0, to: 3, size: 4B, count: 2}
  - {from: 0, to: 1, size: 1024B, damage: bad-crc}
  - {from: 0, to: 1, size: 0B, damage: bad-crc}
  - {from: 0, to: 1, size: 0B, damage: bad-end}
  - {from: 0, to: 0, size: 0B, damage: bad-crc}
  - {from: 0, to: 1, size: 64B, damage: bad-lver}
  - {from: 0, to: 1, size: 64B, damage: bad-length}
  - {from: 1, dlid: 0, size: 64B}
  - {from: 1, dlid: 0xFFFF, size: 64B}
  - {from: 1, dlid: 99, size: 64B}
  - {from: 1, dlid: 100, size: 64B}
  - {from: 1, to: 1, size: 64B}
  - {from: 1, to: 2, vl: 5, size: 64B}
  - {from: 1, to: 2, vl: 15, grh: true, size: 64B}
  - {from: 1, to: 3, sl: 1, size: 64B}
  - {from: 1, to: 3, size: 512B}
  - {from: 2, dlid: 0xC000, size: 512B}
  - {from: 2, dlid: 0xC000, size: 32B}
  - {from: 2, to: 0, vl: 15, count: 4}
  - {from: 4, to: 0, size: 1024B, count: 6, ignore_credit: true}
