# A loaded 64-port NDR chip, with uniform traffic on four VLs
#
# Every host offers 80% of its 400 Gb/s link, a quarter of it on each VL, in
# 4 KiB messages to random hosts.
#
# Look for: all that is offered is delivered. A packet that meets no other
# crosses the chip in the least hop latency; the rest is waiting.
#
# Try:
#   --set traffic.sl0.load=0.6
#       The hosts now offer more than their links carry, and the run saturates.
#   --set chip.buffer.per_vl=8KiB
#       Room for one packet per VL: a third of the SRAM, and senders wait for credit.
#   --set chip.forwarding=store-and-forward
#       The least hop latency grows by the 80 ns that a packet takes to arrive.
chip:
  preset: ndr64
  vls: 4
  buffer: {per_vl: 64KiB}
traffic:
  - {name: sl0, sl: 0, pattern: uniform, load: 0.2, size: 4KiB}
  - {name: sl1, sl: 1, pattern: uniform, load: 0.2, size: 4KiB}
  - {name: sl2, sl: 2, pattern: uniform, load: 0.2, size: 4KiB}
  - {name: sl3, sl: 3, pattern: uniform, load: 0.2, size: 4KiB}
