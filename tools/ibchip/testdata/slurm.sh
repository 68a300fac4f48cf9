#!/usr/bin/env bash
# Runs its arguments beside a one-node Slurm. Start it in new network and PID namespaces:
# nothing outside can then reach the daemons, and the kernel ends them with this script.
set -eu
(($$ == 1)) || { echo "not in a PID namespace of its own" >&2; exit 1; }
home=${SLURM_CONF%/*}

ip link set lo up
ip address add 127.0.0.2/8 dev lo # with a single address, Slurm resolves none

mkdir "$home/state" "$home/spool"
cat >"$SLURM_CONF" <<END
ClusterName=ibchip
SlurmUser=root
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/controller.pid
SlurmdPidFile=$home/node.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
# Every task starts at once, whatever the machine.
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=test Nodes=localhost Default=YES State=UP
END

await() {
	for _ in {1..200}; do
		"$@" && return
		sleep 0.1
	done
	echo "gave up on: $*" >&2
	tail "$home"/*.log >&2
	exit 1
}
idle() { [[ $(timeout 2 sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

mungekey --create --keyfile="$home/munge.key"
munged --foreground --key-file="$home/munge.key" --socket="$home/munge.socket" \
	--pid-file="$home/munge.pid" --seed-file="$home/munge.seed" &>"$home/munge.log" &
await test -S "$home/munge.socket"
slurmctld -D -c &>"$home/controller.log" &
slurmd -D -N localhost &>"$home/node.log" &
await idle

"$@"
exit
