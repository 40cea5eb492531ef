#!/usr/bin/env bash
# Runs a command beside a real one-node SLURM, and stops the daemons. Needs root, and Debian's
# slurmctld, slurmd, slurm-client, munge and iproute2.
#
# All happens in namespaces of its own: the only network is loopback, the machine's own SLURM
# settings stay untouched, and every process ends with the command.
set -euo pipefail

if [ "${1:-}" != --inside ]; then
    exec unshare --net --mount --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi
shift

ip link set lo up
# glibc resolves no address unless one besides 127.0.0.1 is configured.
ip address add 127.0.0.2/8 dev lo
mkdir -p /etc/slurm /run/munge
mount -t tmpfs -o mode=755 tmpfs /etc/slurm
mount -t tmpfs -o mode=755 tmpfs /run/munge
state=/etc/slurm/state node=$(hostname -s)
mkdir $state $state/node

# A device that only stands in for a GPU, so that requests for one are checked and granted.
mknod $state/gpu0 c 1 3
mknod $state/gpu1 c 1 3
echo "Name=gpu File=$state/gpu[0-1]" >/etc/slurm/gres.conf
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
SlurmdUser=root
StateSaveLocation=$state
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
AccountingStorageType=accounting_storage/none
SelectType=select/cons_tres
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=600
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000 Gres=gpu:2
PartitionName=all Nodes=$node Default=YES State=UP
CONF

mungekey --create --keyfile $state/munge.key
munged --force --key-file $state/munge.key --seed-file $state/munge.seed \
    --pid-file $state/munge.pid --log-file $state/munge.log
slurmctld
slurmd
for _ in $(seq 60); do
    [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ] && break
    sleep 0.5
done

status=0
"$@" || status=$?
[ $status = 0 ] || tail -n 5 $state/controller.log $state/node.log
scontrol shutdown
exit $status
