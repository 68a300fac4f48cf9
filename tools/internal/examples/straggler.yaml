# One late host stalls an allreduce, and traffic that has no part in it
#
# Host 7 joins each of 20 allreduces 20 us late. The others' packets fill the
# engine's slots and then their input buffers. Host 0 also sends small messages
# to host 8 on the same VL, and these now lack credit too.
#
# Look for: the victim's p99 is over 10 us, where an idle chip takes under
# 0.3 us, and the verdict says that packets wait for the engine.
#
# Try:
#   --set chip.sharp.memory=12MiB
#       The engine holds whole vectors, and the victim's p99 is under 1 us.
#       The allreduce is no faster.
#   --set traffic.victim.sl=2
#       A VL of its own does as much, with no more memory.
chip:
  preset: hdr40
collectives:
  - {name: grad, hosts: 0-7, size: 256KiB, repeat: 20, stragglers: {hosts: 7, delay: 20us}}
traffic:
  - {name: victim, from: 0, to: 8, load: 0.02, size: 128B}
