#!/bin/bash
# Usage: wheel.sh VERSION ARCHITECTURE INSTALLED RELEASE
# Packs RELEASE's static program, and the manual and completions under INSTALLED, as a wheel in RELEASE.
set -euo pipefail

version=$1 architecture=$2 installed=$3 release=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
data=$work/xpview-$version.data info=$work/xpview-$version.dist-info

install -D "$release/xpview-$architecture" "$data/scripts/xpview"
cp -R "$installed" "$data/data"
install -D -m 644 "$release/LICENSES.txt" "$info/licenses/LICENSES.txt"
cat >"$info/METADATA" <<END
Metadata-Version: 2.4
Name: xpview
Version: $version
Summary: Terminal viewer for JAX, TensorFlow, XLA and PyTorch profiles
License-File: LICENSES.txt
END

# The program needs no C library, so it takes the oldest tags there are; a pip before 20.3 knows only the first.
case $architecture in
x86_64) platforms=(manylinux1 manylinux_2_5 musllinux_1_1) ;;
*) platforms=(manylinux2014 manylinux_2_17 musllinux_1_1) ;;
esac
{
    printf '%s\n' "Wheel-Version: 1.0" "Generator: xpview" "Root-Is-Purelib: false"
    printf "Tag: py3-none-%s_$architecture\n" "${platforms[@]}"
} >"$info/WHEEL"
python3 -m wheel pack --dest-dir "$release" "$work"
