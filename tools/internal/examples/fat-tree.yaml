# A full fat tree loses bandwidth to static routing under a random permutation
#
# Each of 32 hosts sends to one other, so no host is asked for more than its
# link carries, and the leaves have as many links up as down. But a table picks
# the way up by destination alone, and some pairs end up on the same link.
#
# Look for: the mean sender gets under 80%, and the slowest half or less. Some
# links from leaf to spine are full while others are idle. The verdict names one.
#
# Try:
#   --set traffic.pairs.pattern=shift --set traffic.pairs.offset=8
#       ftree's tables give every pair of a shift a way of its own: line rate.
#   --set traffic.pairs.pattern=shift --set traffic.pairs.offset=8 --set fabric.oversubscription=3
#       With a third of the links up, the tier is the limit, not the routing.
#   --set chip.buffer.per_vl=256KiB
#       Deeper buffers add latency and no throughput.
chip: {preset: ndr64, ports: 8}
fabric: {topology: fat-tree, hosts: 32, levels: 2, routing: ftree}
traffic:
  - {name: pairs, pattern: permutation, load: 1, size: 4KiB}
# A short window keeps this quick. Buffers go on filling for milliseconds, so it is
# not settled; without this line a run waits for that.
run: {warmup: 30us, duration: 60us}
