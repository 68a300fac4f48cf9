# Adaptive routing wins back what static routes lose under a random permutation
#
# This is the fat-tree example, but each leaf sends a packet up by whichever
# port has the least queued, not by the one that its table names.
#
# Look for: the mean sender gets over 90% of its link, where static routing
# gives it under 80%. The price is that a flow's packets overtake each other.
#
# Try:
#   --set fabric.adaptive=false
#       The tables alone.
#   --set fabric.adaptive_sls=1-15
#       The same, as SL 0 may no longer choose. Keep an SL so for what needs order.
chip: {preset: ndr64, ports: 8}
fabric: {topology: fat-tree, hosts: 32, levels: 2, adaptive: true}
traffic:
  - {name: pairs, pattern: permutation, load: 1, size: 4KiB}
# A short window keeps this quick. Buffers go on filling for milliseconds, so it is
# not settled; without this line a run waits for that.
run: {warmup: 100us, duration: 100us}
