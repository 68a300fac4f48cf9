# 200 m of fibre: the credit loop, not the link, sets the throughput
#
# A sender may have only as much in flight as the receiver has buffer. The round
# trip of this cable takes 2 µs, in which NDR sends 100 KiB, but the switch
# offers 64 KiB of credit.
#
# Look for: "far" gets little more than half of its link and waits for credit,
# while the buffer that limits it stays nearly empty. "near" runs at line rate.
#
# Try:
#   --set chip.buffer.per_vl=128KiB
#       The buffer covers the round trip: line rate.
#   --set chip.buffer.per_vl=512KiB --set links.long.length=500m
#       Under half again: InfiniBand's credit counters stop at 128 KiB.
#   --set chip.buffer.per_vl=512KiB --set links.long.length=500m --set link.credit_block=256B
#       Larger credit blocks lift that limit: line rate.
chip:
  preset: ndr64
  buffer: {per_vl: 64KiB}
links:
  - {name: long, hosts: 0, length: 200m, medium: fibre}
traffic:
  - {name: far, from: 0, to: 1, load: 1, size: 4KiB}
  - {name: near, from: 2, to: 3, load: 1, size: 4KiB}
run: {warmup: 20us, duration: 1ms}
