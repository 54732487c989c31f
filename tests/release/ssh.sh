#!/bin/bash
# Usage: ssh.sh PROGRAM
# Browses the demo through a real sshd on loopback: a resize, a suspend, and connections that drop.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

need openssh-server openssh-client iproute2 procps tmux
isolate "$@"
program=$(realpath "$1")
enter_scratch_directory
mkdir bin && cp "$program" bin/xpview
ssh-keygen -q -t ed25519 -N '' -f remote.key
cp remote.key.pub authorized_keys
start_sshd

# A remote shell, which runs the argument first, starts the viewer.
log_in() {
    open_terminal bin/ssh -t remote "env HISTFILE=/dev/null PS1='remote> ' PATH=$work/bin LANG=C.UTF-8 /bin/bash --norc"
    expect '^remote>'
    terminal send-keys "${1-} xpview --demo --pane timeline" Enter
    expect '\? help'
}

# The top line ends one cell short of the edge, and the hints are on the last row.
fills() {
    screen_has '\? help' && terminal capture-pane -p >screen.txt &&
        sed -n 1p screen.txt | LC_ALL=C.UTF-8 grep -qxP ".{$(($1 - 1))}" && sed -n "$2p" screen.txt | grep -qF '? help'
}

resize() {
    terminal resize-window -x "$1" -y "$2"
}

state_is() {
    pgrep --exact --runstates "$1" xpview >/dev/null
}

suspend_viewer() {
    terminal send-keys C-z
    expect 'Stopped'
    state_is T || fail "Ctrl-Z did not stop it"
}

nothing_is_left() {
    ! pgrep --list-full --exact xpview
}

drop_connection() {
    state_is S,R,T || fail "it ended before the connection dropped"
    kill -KILL "$(pgrep --parent "$(terminal display-message -p '#{pane_pid}')")"
    eventually nothing_is_left || fail "a process is left after the connection dropped $1"
    echo "SSH: nothing is left when the connection drops $1"
}

log_in
for size in "132 40" "60 15"; do
    read -r columns rows <<<"$size"
    resize "$columns" "$rows"
    eventually fills "$columns" "$rows" || fail "it did not follow a resize to $size"
done
echo "SSH: it follows a resize"

suspend_viewer
# shellcheck disable=SC2016
terminal send-keys 'echo $((6 * 7))' Enter
expect '^42$'
resize 100 30
terminal send-keys fg Enter
eventually fills 100 30 || fail "it did not come back from a suspend at the new size"
terminal send-keys 4
expect '█'
echo "SSH: a suspend gives the shell its terminal, and fg takes it back"
drop_connection "in the viewer"

log_in 'trap "" HUP;'
drop_connection "with SIGHUP ignored"

log_in
suspend_viewer
drop_connection "during a suspend"
