# Shortest paths round a ring of five switches make a credit loop, which locks
#
# Each switch has two hosts, which send to those two switches further on. So
# every buffer on the ring holds packets that need the next one. Once all five
# are full, none can give credit, and a lossless network drops nothing to get out.
#
# Look for: the run stops early with status deadlock and exit status 1, and
# prints the cycle of five buffers.
#
# Try:
#   --set fabric.routing=updn
#       Up/down routing forbids one turn, which breaks the cycle. Links are still
#       shared, so the run is saturated, but every sender gets through.
#   --set chip.buffer.per_vl=256KiB
#       Deeper buffers lock just the same, with more packets in them.
#   --set chip.lifetimes.switch=16.384us
#       Switches discard what has waited that long, which breaks the deadlock. But it
#       forms again each time: most packets are lost, and senders get very little.
chip: {preset: ndr64, ports: 4}
fabric: {topology: ring, switches: 5, hosts: 10, routing: minhop}
traffic:
  - {name: round, pattern: shift, offset: 4, load: 1, size: 4KiB}
run: {warmup: 0us, duration: 200us}
