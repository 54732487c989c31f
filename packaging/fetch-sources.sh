#!/bin/bash
# Usage: fetch-sources.sh DIRECTORY PACKAGE...
# Unpacks the system's source packages as DIRECTORY/PACKAGE, without root and without changing apt's configuration.
set -euo pipefail

mkdir -p "$1/apt/lists/partial"
cd "$1"
shift
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' \
    "Origin: $(dpkg-vendor --query vendor)" | sort -u >apt/sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update

download() (
    cd apt && "${apt[@]}" source --download-only --only-source "$1"
)

for package; do
    # Some mirrors list the sources of security updates but do not carry them.
    download "$package" || {
        echo "WARNING: using $package as $release released it, WITHOUT its later security updates" >&2
        rm -f "apt/$package"_*
        download "$package/$release"
    }
    rm -rf "$package"
    dpkg-source -q --no-check --no-copy --extract "apt/$package"_*.dsc "$package"
done
rm -r apt
