#!/bin/sh
# Usage: install-missing.sh PACKAGE...
# Installs those of these Debian packages that are missing.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install your system's forms of: $*"
    exit
fi
for package; do
    shift
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0
echo "Installing $*"
as_root="env"
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
