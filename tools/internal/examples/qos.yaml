# A latency probe on a high-priority VL overtakes bulk traffic
#
# Four hosts keep the link to host 0 full. A fifth sends it small messages on
# SL 1, whose VL is in the high-priority arbitration table.
#
# Look for: a bulk packet takes about 5 µs ("Net mean"), yet the probe's p99 is
# under 0.5 µs: it waits only for packets that are already on their way.
#
# Try:
#   --set traffic.probe.sl=0
#       Sharing the bulk VL, the probe is many times slower.
#   --set chip.mtu=1024
#       Shorter bulk packets get out of the probe's way sooner.
chip:
  preset: ndr64
  vls: 2
  vlarb: {high: "1:64", low: "0:64", high_limit: 1}
traffic:
  - {name: bulk, pattern: incast, from: 1-4, to: 0, load: 1, size: 64KiB, sl: 0}
  - {name: probe, from: 5, to: 0, load: 0.005, size: 64B, sl: 1}
run: {warmup: 20us, duration: 5ms}
