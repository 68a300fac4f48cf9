# Eight senders swamp one host, and a victim flow suffers with them
#
# Hosts 1 to 8 all send to host 0. Host 1 also sends to host 9, whose link is
# idle. Credit is per VL, not per destination: once the incast has filled the
# buffer on host 1's port, the victim has to wait for credit too.
#
# Look for: each incast sender gets an eighth of the link, its input buffer is
# full, and the victim is dragged down to the same rate. Nothing is dropped.
#
# Try:
#   --set traffic.victim.sl=1
#       On a VL of its own the victim gets all that it offers.
#   --set chip.buffer.per_vl=256KiB
#       A deeper buffer fills just the same, and packets wait longer in it.
chip:
  preset: ndr64
traffic:
  - {name: incast, pattern: incast, from: 1-8, to: 0, load: 1, size: 4KiB}
  - {name: victim, from: 1, to: 9, load: 0.5, size: 4KiB, sl: 0}
run: {warmup: 50us, duration: 1ms}
