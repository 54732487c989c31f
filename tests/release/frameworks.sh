#!/bin/bash
# usage: frameworks.sh PROGRAM ENVIRONMENTS [cost]
# Captures from real JAX and TensorFlow jobs, or measures what that costs them. They are installed in the directory
# ENVIRONMENTS. Their servers listen on every interface, so they run in a network namespace that has only loopback.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

program=$(realpath "$1") environments=$(realpath -m "$2")

install_framework() {
    [[ ! -e $environments/$1/installed ]] || return 0
    python3 -m venv "$environments/$1"
    "$environments/$1/bin/pip" install --quiet "$2"
    touch "$environments/$1/installed"
}

need iproute2 python3-venv
install_framework jax jax
install_framework jax-0.8.3 jax==0.8.3
install_framework jax-0.4.38 jax==0.4.38
install_framework tensorflow tensorflow-cpu
isolate "$@"
enter_scratch_directory
JAX_PLATFORMS=cpu python3 -B "$root/tests/release/frameworks.py" "$program" "$environments" "${3-check}"
