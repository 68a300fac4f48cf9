# One FIFO per input: head-of-line blocking holds the chip to 59%
#
# Every host always has a packet for a random host. When the packet at the head
# of an input waits for its output, so do all behind it, though theirs are idle.
# 50 bytes a cycle is exactly the link rate, so no speed-up hides this.
#
# Look for: throughput near 2 - sqrt(2) = 58.6%, the limit that queueing theory
# gives for many ports, and most of the waiting under "Head-of-line".
#
# Try:
#   --set chip.queueing=voq
#       A queue for each output removes the blocking: above 80%.
#   --set chip.datapath=100B --set chip.buffer.egress=256KiB
#       A crossbar twice as fast as the links, with room behind it: above 90%.
#   --set chip.buffer.per_vl=256KiB
#       More memory buys no throughput here, only latency.
chip:
  preset: ndr64
  vls: 1
  queueing: fifo
  datapath: 50B
traffic:
  - {name: bulk, pattern: uniform, load: 1, size: 4KiB}
run: {warmup: 20us, duration: 200us}
