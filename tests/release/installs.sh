#!/bin/bash
# Usage: installs.sh BUILD VERSION
# Installs the tarball, the static programs, the wheels and the Debian package outside the checkout, and runs each.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

need binutils debootstrap lintian python3-venv qemu-user-static tmux
build=$(realpath "$1") version=$2
release=$build/release
enter_scratch_directory

has_manual_and_completions() {
    ls "$1"/share/{man/man1/xpview.1*,bash-completion/completions/xpview,zsh/*/_xpview} >/dev/null
}

has_licenses() {
    for holder in "Thomas E. Dickey" "University of Cambridge" "Petri Lehtinen" "Google Inc." "Dave Benson" \
        "Tatsuhiro Tsujikawa" "Brotli Authors" "Meta Platforms" "Intel Corporation" "here is a blessing" \
        "Rich Felker" "LLVM Project"; do
        grep -qaF "$holder" "$1" || fail "$1 lacks the licence of $holder"
    done
}

check_tarball() {
    tar -xf "$build/xpview-$version.tar.gz"
    (cd "xpview-$version" && ./configure --quiet --prefix="$work/prefix" && make -s -j"$(nproc)" install) >/dev/null
    rm -r "xpview-$version"
    has_manual_and_completions prefix
    check_demo_and_report prefix/bin/xpview
    echo "Tarball: ./configure && make install works"
}

# The root holds the program and an emulator, and nothing else.
check_static() {
    local program=$release/xpview-$1 command=(chroot "$work/$1" /xpview) size

    mkdir "$1" && cp "$program" "$1/xpview"
    if [[ $1 != "$(uname -m)" ]]; then
        cp "/usr/bin/qemu-$1-static" "$1/qemu"
        command=(chroot "$work/$1" /qemu /xpview)
    fi
    size=$(stat --format %s "$program")
    ((size < 6000000)) || fail "$program has $size bytes"
    readelf --program-headers --wide "$program" | grep 'GNU_STACK.* 0x800000 ' >/dev/null || fail "its stacks are small"
    has_licenses "$program"
    check_demo_and_report "${command[@]}"
    check_demo_and_report env TERM=unheard-of LANG=en_US.UTF-8 "${command[@]}"

    # An entry of the host's that cannot move the cursor shows that it was read.
    mkdir -p "$1/usr/share/terminfo"
    tic -o "$1/usr/share/terminfo" - <<<'tmux-256color|a teletype, cols#80,'
    open_terminal "${command[@]}" --demo
    expect 'cannot move its cursor'
    echo "Static, $1: $size bytes; runs in an empty root, and prefers the host's terminfo"
}

# Prints every report of the demo and of each capture, and some that use a pattern.
all_reports() {
    local reports
    reports=$("$@" report --list | cut -d ' ' -f 1)
    for profile in --demo "$root"/tests/captures/{*.gz,*/}; do
        [[ $profile != */__pycache__/ ]] || continue
        for report in $reports; do
            echo "$profile $report"
            "$@" report "$report" --format json "$profile" 2>&1
        done
    done
    "$@" report events --demo --filter 'fusion\.\d*[13]$|^dot'
}

compare_architectures() {
    for architecture in x86_64 aarch64; do
        local emulator=("qemu-$architecture-static")
        [[ $architecture != "$(uname -m)" ]] || emulator=()
        all_reports "${emulator[@]}" "$release/xpview-$architecture" >"$architecture.reports"
    done
    all_reports "$build/xpview" >native.reports
    cmp x86_64.reports aarch64.reports
    cmp x86_64.reports native.reports
    echo "Static: both architectures and the usual build print the same $(wc -l <native.reports) lines of reports"
}

check_wheels() {
    local install=(venv/bin/pip install --quiet --no-index --find-links "$release" "xpview==$version")

    python3 -m venv venv
    "${install[@]}"
    has_manual_and_completions venv
    has_licenses venv/lib/*/site-packages/xpview-*.dist-info/licenses/LICENSES.txt
    check_demo_and_report venv/bin/xpview
    for platform in manylinux1_x86_64 manylinux2014_aarch64 musllinux_1_1_{x86_64,aarch64}; do
        "${install[@]}" --platform "$platform" --only-binary :all: --target "$platform"
        cmp "$platform/bin/xpview" "$release/xpview-$(grep -oE 'x86_64|aarch64' <<<"$platform")"
    done
    echo "Wheels: pip installs them, and picks the right one for old glibc and for musl"
}

check_deb() {
    local package
    package=$release/xpview_${version}_$(dpkg --print-architecture).deb

    lintian --allow-root --fail-on error,warning "$package"
    make_debian_root
    cp "$package" debian/xpview.deb
    "${in_debian[@]}" sh -c 'apt-get update && apt-get install -y /xpview.deb' >apt.log 2>&1 || fail "$(tail apt.log)"
    has_manual_and_completions debian/usr
    check_demo_and_report "${in_debian[@]}" xpview
    echo "Debian package: lintian passes it, and it runs in a minimal Debian"
}

check_static x86_64
check_static aarch64
compare_architectures
check_wheels
check_deb
check_tarball
