# Usage: slurm.sh PORT PORT [PORT]. A Slurm with a node for each further port, and GPUs that are device files only.
# The caller defines start_accounting.
set -eu
node=$(uname -n) second=${3:+node2}
size="NodeAddr=127.0.0.1 CPUs=192 RealMemory=256000 Gres=gpu:h100:8,gpu:a100:8,gpu:l40s:8,gpu:h200:8,scratch:100"
install -d -o munge -g munge -m755 /run/munge
mkdir -p /var/spool/slurmctld "/var/spool/slurmd/$node" /var/spool/slurmd/node2 /var/log/slurm /run/gpu
echo Name=scratch Count=100 Flags=CountOnly >/etc/slurm/gres.conf
for model in h100 a100 l40s h200; do
  for number in 0 1 2 3 4 5 6 7; do mknod "/run/gpu/$model-$number" c 1 3; done
  echo "Name=gpu Type=$model File=/run/gpu/$model-[0-7]" >>/etc/slurm/gres.conf
done
cat >/etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=$1
SlurmdPort=$2
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd/%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmctldLogFile=/var/log/slurm/ctld.log
SlurmdLogFile=/var/log/slurm/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
EnforcePartLimits=ALL
# A job that goes back into the queue waits for so many seconds.
AuthInfo=cred_expire=8
ReturnToService=2
GresTypes=gpu,scratch
NodeName=$node $size
${second:+NodeName=$second Port=$3 $size}
${second:+MessageTimeout=4}
PartitionName=cpu Nodes=ALL Default=YES MaxTime=7-0 State=UP
PartitionName=gpu Nodes=ALL MaxTime=7-0 State=UP
PartitionName=debug Nodes=ALL MaxTime=1:00:00 State=UP
PartitionName=hidden Nodes=ALL Hidden=YES State=UP
PartitionName=stopped Nodes=ALL State=DOWN
END
setpriv --reuid munge --regid munge --init-groups munged
start_accounting
slurmctld
for name in "$node" $second; do slurmd -N "$name"; done
