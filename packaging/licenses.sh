#!/bin/bash
# Usage: licenses.sh SOURCES ZIG_DIRECTORY
# Prints the licence of xpview and of everything that the static program links.
set -euo pipefail
shopt -s extglob failglob

show() {
    printf '======== %s ========\n\n' "$1"
    cat "${@:2}"
    echo
}

show xpview "$(dirname "$0")/../LICENSE"
for source in "$1"/*/; do
    version=$(dpkg-parsechangelog --file "$source/debian/changelog" --show-field Version)
    # zstd offers the GPL too, and we take its BSD licence.
    [[ $source == */libzstd/ ]] && files=("$source/LICENSE") || files=("$source"/@(LICEN[CS]E?(.md)|COPYING))
    show "$(basename "$source") $version" "${files[@]}"
done
show "ISA-L's code for Arm" <(sed '/\*\//q' "$1/libisal/igzip/aarch64/igzip_decode_huffman_code_block_aarch64.S")
show musl "$2/lib/libc/musl/COPYRIGHT"
show "Zig's compiler runtime" "$2/LICENSE"
for library in libcxx libcxxabi libunwind; do
    show "LLVM's $library" "$2/lib/$library/LICENSE.TXT"
done
