# A failing cable: what FEC leaves of its bit errors, and what retransmission costs
#
# RS(544,514) corrects 15 symbols of a codeword. The cable of host 0 has a bit
# error rate of 1.6e-3, at which one codeword in 66 has more than that wrong, and
# a packet of 4 KiB overlaps seven or eight codewords.
#
# Look for: "noisy" loses a tenth of its packets, as the Errors line predicts, and
# "clean" none. The switch has begun to forward most of them by the time their CRC
# fails, so it ends them as bad and host 1 drops them.
#
# Try:
#   --set links.bad.ber=1.2e-3
#       With a quarter fewer bit errors, under 1% of packets are lost: FEC has a cliff.
#   --set links.bad.retransmission=true
#       Nothing is lost. Each replay holds up the wire for a round trip, which costs more
#       throughput than the losses did, and the port needs a replay buffer.
#   --set chip.forwarding=store-and-forward
#       The switch drops the damaged packets itself, so they take no time on the next link.
chip: {preset: ndr64, ports: 4}
links:
  - {name: bad, hosts: 0, ber: 1.6e-3}
traffic:
  - {name: noisy, from: 0, to: 1, load: 1, size: 4KiB}
  - {name: clean, from: 2, to: 3, load: 1, size: 4KiB}
run: {warmup: 20us, duration: 1ms}
