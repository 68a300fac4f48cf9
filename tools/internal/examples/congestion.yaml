# Congestion control shares a swamped host fairly, and frees a victim
#
# Two switches are joined at twice the hosts' rate. Two remote and two local
# senders swamp one sink. The victim shares only the link between the switches.
#
# Look for: each of the four gets nearly a quarter of the sink's link. The
# victim is never marked, and runs at its full rate.
#
# Try:
#   --set congestion_control.enabled=false
#       Local senders get 1/3 each. Remote ones get 1/6, and so does the victim.
#   --set congestion_control.ccti_timer=1
#       The senders recover too fast: the queues stay, and the victim suffers.
congestion_control: {enabled: true}
link: {speed: HDR}
fabric:
  switches:
    - {name: far, ports: 4, hosts: [remote0, remote1, victim]}
    - {name: near, ports: 5, hosts: [local0, local1, sink, bystander]}
  cables:
    - {from: far, to: near, speed: NDR}
traffic:
  - {name: remote, pattern: incast, from: [remote0, remote1], to: sink, load: 1}
  - {name: local, pattern: incast, from: [local0, local1], to: sink, load: 1}
  - {name: victim, from: victim, to: bystander, load: 1}
