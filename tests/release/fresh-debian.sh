#!/bin/bash
# Runs the README's commands, and `./bootstrap install`, on a clone of HEAD in a minimal Debian.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

need debootstrap git tmux
enter_scratch_directory
make_debian_root
# An installer or a container's runtime would write this, and a test looks the name up.
echo '127.0.0.1 localhost' >debian/etc/hosts
git clone --quiet "$root" debian/xpview
in_clone=("${in_debian[@]}" env --chdir=/xpview)
for command in run check; do
    grep -qE "^\./bootstrap $command( +#|$)" debian/xpview/README.md || fail "the README has no ./bootstrap $command"
done

open_terminal "${in_clone[@]}" ./bootstrap run
PATIENCE_SECONDS=1800 expect '\? help|^exit status'
browse_demo
echo "Minimal Debian: ./bootstrap run opens the demo"

"${in_clone[@]}" ./bootstrap install /opt/xpview >/dev/null
check_demo_and_report "${in_debian[@]}" /opt/xpview/bin/xpview
echo "Minimal Debian: ./bootstrap install installs it"

"${in_clone[@]}" ./bootstrap check >check.log 2>&1 || fail "$(tail -n 100 check.log)"
echo "Minimal Debian: ./bootstrap check passes: $(tail -n 1 check.log)"
