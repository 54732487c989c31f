# shellcheck shell=bash
# Sourced by each release check. They need root.
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
unset MAKEFLAGS MFLAGS MAKELEVEL TMUX

need() {
    "$root/packaging/install-missing.sh" "$@"
}

# Starts the script again where there is only loopback, and where every process ends with it.
isolate() {
    [[ $$ == 1 ]] || exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
    ip link set lo up
}

enter_scratch_directory() {
    work=$(mktemp -d)
    trap 'close_terminal; rm -rf --one-file-system "$work"' EXIT
    chmod 755 "$work" && cd "$work" || exit
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

eventually() {
    local deadline=$((SECONDS + ${PATIENCE_SECONDS-30}))
    while ((SECONDS < deadline)); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.2
    done
    "$@"
}

terminal() {
    LC_ALL=C.UTF-8 tmux -u -S "$work/tmux.socket" -f /dev/null "$@"
}

close_terminal() {
    terminal kill-server 2>/dev/null || true
    rm -f "$work/tmux.socket"
}

# Runs a command in 80x24. Its exit status is printed after it.
open_terminal() {
    close_terminal
    terminal new-session -d -x 80 -y 24 env -u LC_ALL -u LC_CTYPE LANG=C.UTF-8 TERM=tmux-256color \
        sh -c '"$@"; echo "exit status $?"; exec sleep 600' sh "$@"
}

screen_has() {
    local screen
    screen=$(terminal capture-pane -p)
    LC_ALL=C.UTF-8 grep -qP -- "$1" <<<"$screen" || {
        printf 'no "%s" in\n%s\n' "$1" "$screen" >&2
        return 1
    }
}

expect() {
    eventually screen_has "$1"
}

# The demo is starting in the terminal: look at its overview and its heap plot, and leave.
browse_demo() {
    expect 'Compiling'
    terminal send-keys 4
    expect '[▁▂▃▄▅▆▇]█|█[▁▂▃▄▅▆▇]'
    terminal send-keys q
    expect '^exit status 0$'
}

# The arguments are the command that starts xpview.
check_demo_and_report() {
    open_terminal "$@" --demo
    browse_demo
    "$@" report buffers --demo --format csv | grep log_softmax >/dev/null || fail "$* reports no buffers"
}

# Serves the keys in authorized_keys, and writes bin/ssh, which logs in to any NAME there with NAME.key.
start_sshd() {
    ssh-keygen -q -t ed25519 -N '' -f host.key
    printf '%s\n' "HostName 127.0.0.1" "IdentityFile $work/%n.key" "IdentitiesOnly yes" "BatchMode yes" \
        "UserKnownHostsFile $work/known_hosts" >ssh.conf
    echo "127.0.0.1 $(cat host.key.pub)" >known_hosts
    mkdir -p bin /run/sshd
    printf '#!/bin/sh\nexec /usr/bin/ssh -F %s "$@"\n' "$work/ssh.conf" >bin/ssh && chmod +x bin/ssh
    /usr/sbin/sshd -D -f /dev/null -h "$work/host.key" -o ListenAddress=127.0.0.1 -o StrictModes=no -o PidFile=none \
        -o "AuthorizedKeysFile=$work/authorized_keys" -E sshd.log &
    eventually grep -q listening sshd.log
}

# Makes ./debian, a minimal system of this one's release, from this one's mirror.
make_debian_root() {
    local release mirror
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $release" | sed -n 1p)
    unshare --mount debootstrap --variant=minbase "$release" debian "$mirror" >debootstrap.log ||
        fail "$(tail debootstrap.log)"
    # The mounts are made where the removal of the scratch directory cannot follow them.
    # shellcheck disable=SC2016,SC2034
    in_debian=(unshare --mount --pid --fork --kill-child sh -ec 'mount --rbind /dev "$0/dev"
        mount -t proc proc "$0/proc"
        exec env -i HOME=/root TERM="$TERM" LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin chroot "$0" "$@"'
        "$work/debian")
}
