# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the Debian packages that are missing.
need_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query > /dev/null; then
        echo "This is not Debian, so these are taken to be installed: $*" >&2
        return
    fi
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" > /dev/null
}

# Builds in build/ with the given CMake options, and installs into build/prefix.
build_and_install() {
    need_packages gcc gfortran libc6-dev make cmake pkgconf python3 libotf2-trace-dev libjansson-dev \
        libopenmpi-dev openmpi-bin
    echo "Building in build/" >&2
    cmake -B build --log-level=WARNING "$@" > /dev/null
    cmake --build build -j "$(nproc)" > /dev/null
    cmake --install build --prefix "$PWD/build/prefix" > /dev/null
}
