# A spine fails and returns, and the subnet manager reroutes each time
#
# 32 hosts send uniform traffic over four spines. At 20 us one spine goes down,
# and the leaves go on sending it a quarter of what goes up until the manager
# has new tables. When it returns, it too waits for the manager.
#
# Look for: two reroutes, each 10 us after its event. About a fifth of the
# traffic is lost from 20 to 30 us, and none later. --html plots it over time.
#
# Try:
#   --set fabric.adaptive=true
#       Leaves avoid a dead port at once. Only what was on its way is lost.
#   --set subnet_manager.master=spine0
#       The master dies with the spine. The standby's takeover adds 5 us of loss.
#   --set subnet_manager.master=spine0 --set subnet_manager.standby=none
#       Nobody reroutes, so the loss lasts until the spine is back in use.
chip: {preset: ndr64, ports: 8}
fabric: {topology: fat-tree, hosts: 32, levels: 2}
traffic:
  - {name: work, pattern: uniform, load: 0.35, size: 4KiB}
events:
  - {name: fails, at: 20us, switch_down: spine0}
  - {name: returns, at: 50us, switch_up: spine0}
subnet_manager: {master: host0, standby: host31, sweep_delay: 10us, takeover_delay: 5us}
run: {interval: 5us}
