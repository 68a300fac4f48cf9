# The switches sum 32 hosts' vectors at nearly the rate of a link
#
# Each host streams 1 MiB of float32 up a tree of two levels. Each switch adds
# its children's values, and the root's sums come back down while the rest is
# still going up. Every host's result is checked, byte for byte.
#
# Look for: algorithm bandwidth is nearly 90% of the links' 200 Gb/s, the result
# is correct, and each host sends its vector once.
#
# Try:
#   --set collectives.grad.algorithm=ring
#       On the hosts it takes twice the bytes, and about six times as long,
#       since each of 62 steps waits for the adapters.
#   --set chip.sharp.width=16B
#       The arithmetic now bounds it, at under 128 Gb/s.
#   --set chip.sharp.memory=320KiB
#       Two slots a port cannot cover the round trip to the root.
chip:
  preset: hdr40
fabric: {topology: fat-tree, hosts: 64, levels: 2}
collectives:
  - {name: grad, op: allreduce, algorithm: sharp, hosts: 0-31, size: 1MiB, dtype: float32, reduce: sum}
