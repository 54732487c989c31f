#!/bin/bash
# Usage: deb.sh VERSION SOURCE RELEASE
# Builds a Debian package in SOURCE, an unpacked tarball, and leaves it in RELEASE.
set -euo pipefail

version=$1 source=$2 release=$3
"$source/packaging/install-missing.sh" build-essential debhelper
cp -R "$source/packaging/debian" "$source"
cp "$source/LICENSE" "$source/debian/copyright"
cat >"$source/debian/changelog" <<END
xpview ($version) unstable; urgency=medium

  * Version $version.

 -- $(sed -n 's/^Maintainer: //p' "$source/debian/control")  $(date --rfc-email)
END

# `make check` has the tests, and a release needs no package of debugging symbols.
(cd "$source" && env -u MAKEFLAGS -u MFLAGS DEB_BUILD_OPTIONS='nocheck noautodbgsym terse' \
    dpkg-buildpackage --build=binary --no-sign --no-pre-clean)
mkdir -p "$release"
mv "$source/../xpview_${version}_"*.deb "$release"
