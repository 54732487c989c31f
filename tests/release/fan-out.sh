#!/bin/bash
# Runs the three recipes of doc/many-hosts.md, as they are written there, on Debian's Slurm, GNU parallel and OpenSSH.
# The daemons need root. They run in a network namespace that has only loopback, and end with this script.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

need slurmctld slurmd slurm-client munge parallel openssh-server openssh-client iproute2 python3
isolate "$@"
program=$(realpath "$1")
enter_scratch_directory
mkdir bin && cp "$program" bin/xpview
export PATH=$work/bin:$PATH SLURM_CONF=$work/slurm.conf PARALLEL_HOME=$work/parallel
# Slurm resolves no address unless there is one besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost

# Summaries cannot be replayed, so their findings' times are upper bounds.
findings_of() {
    xpview report findings --format json "$1" | grep -o '"message": "[^"]*"' | sort
}

check_recipe() {
    rm -rf summaries
    timeout 60 bash -ec "$(grep -F -- "$2" "$root/doc/many-hosts.md")"
    for report in ops steps pod collectives stragglers; do
        xpview report "$report" --format json run >expected.json
        xpview report "$report" --format json summaries | cmp - expected.json
        grep -q '"' expected.json
    done
    findings_of run >expected.txt
    findings_of summaries | cmp - expected.txt
    test -s expected.txt
    echo "$1: the summaries give what the files give"
}

start_slurm() {
    mkdir state spool
    mungekey --keyfile munge.key
    munged --force --socket "$work/munge.socket" --key-file "$work/munge.key" --pid-file "$work/munge.pid" \
        --log-file "$work/munge.log" --seed-file "$work/munge.seed"
    cat >slurm.conf <<END
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=localhost Default=YES State=UP
END
    slurmctld -D >slurmctld.log 2>&1 &
    slurmd -D -N localhost >slurmd.log 2>&1 &
    eventually bash -c 'sinfo --noheader --format %t | grep -x idle'
}

# Each name has a key of its own, which leads to a directory that holds one host's file.
make_nodes() {
    for node in 0 1 2; do
        mkdir -p "node$node/logdir" && cp "run/worker-$node.xplane.pb" "node$node/logdir"
        ssh-keygen -q -t ed25519 -N '' -f "node$node.key"
        echo "command=\"cd $work/node$node && PATH=$work/bin /bin/sh -c \\\"\$SSH_ORIGINAL_COMMAND\\\"\" $(cat "node$node.key.pub")" >>authorized_keys
        echo "node$node" >>hosts
    done
}

python3 -B "$root/tests/bench/make_run.py" run --hosts 3 --layers 2 --steps 10
start_slurm
LOGDIR=$work/run check_recipe Slurm "srun --ntasks"
LOGDIR=$work/run check_recipe "GNU parallel" "parallel xpview"
make_nodes
start_sshd
LOGDIR=logdir check_recipe "GNU parallel over SSH" "parallel -j32"
