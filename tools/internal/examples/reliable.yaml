# Reliable connections lose nothing to bit errors, but pay for each with a round trip
#
# One host writes and another reads, over 100 m of fibre with no FEC and a poor
# error rate. A receiver takes packets only in order, so each damaged packet
# costs all that were sent after it and before the news came back.
#
# Look for: no connection fails, and the writer sends about ten packets again for
# each that was dropped. The reader also repeats its outstanding requests.
#
# Try:
#   --set link.length=2m
#       A shorter round trip wastes less.
#   --set traffic.write.op=uc-send
#       Without a reliable connection, whole messages are lost.
#   --set link.ber=1e-4
#       Hardly a packet gets through, and the connections run out of retries.
chip: {preset: edr36, ports: 4, buffer: {per_vl: 128KiB}}
link: {length: 100m, medium: fibre, fec: none, ber: 1e-7, credit_update: {keep_alive: 5us}}
reliable: {timeout: 20us}
traffic:
  - {name: write, op: rdma-write, from: 0, to: 1, size: 256KiB}
  - {name: read, op: rdma-read, from: 2, to: 3, size: 256KiB}
