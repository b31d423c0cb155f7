# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the Debian packages that are missing. Scripts that run side by side take turns.
need_packages() (
    local package missing=() as_root=()
    if ! command -v dpkg-query > /dev/null; then
        echo "This is not Debian, so these are taken to be installed: $*" >&2
        return
    fi
    exec 9< scripts/common.sh
    flock 9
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
)

# need_conda_packages DIRECTORY PACKAGE... installs them there from conda-forge, unless that is done.
need_conda_packages() {
    local place=$1
    shift
    [[ ! -e $place/.complete ]] || return 0
    if ! command -v micromamba > /dev/null; then
        echo "Installing $* needs micromamba, which is not on the PATH." >&2
        return 1
    fi
    echo "Installing $*" >&2
    rm -rf "$place"
    micromamba create --yes --quiet --prefix "$place" --override-channels --channel conda-forge \
        "$@" > /dev/null
    touch "$place/.complete"
}

need_build_packages() {
    need_packages gcc gfortran libc6-dev ninja-build cmake pkgconf python3 libotf2-trace-dev \
        libjansson-dev libopenmpi-dev openmpi-bin libpapi-dev binutils-dev libdw-dev \
        zlib1g-dev libarchive-dev libxxhash-dev libmicrohttpd-dev libsqlite3-dev
}

# build_in DIRECTORY TARGET [OPTION...] configures with those CMake options, and builds.
build_in() {
    local directory=$1 target=$2 generator=(-G Ninja)
    shift 2
    need_build_packages
    [[ ! -e $directory/Makefile ]] || generator=()
    echo "Building in $directory/" >&2
    cmake -B "$directory" "${generator[@]}" --log-level=WARNING "$@" > /dev/null
    # Ninja prints the compiler's errors among its progress.
    cmake --build "$directory" --target "$target" -j "$(nproc)" > "$directory/build.log" ||
        { grep -v '^\[' "$directory/build.log" >&2 && return 1; }
}

# Builds in build/ with the given CMake options, and installs into build/prefix.
build_and_install() {
    build_in build all "$@"
    cmake --install build --prefix "$PWD/build/prefix" > /dev/null
}

need_test_packages() {
    need_packages g++ clang make git file dpkg-dev mount libcmocka-dev otf2-tools python3-otf2 \
        python3-six python3-pytest python3-pytest-xdist libjemalloc2 environment-modules \
        golang-go libdevel-nytprof-perl python3-protobuf groff-base shellcheck chromium \
        chromium-driver python3-selenium libomp-dev strace dwz python3-xxhash \
        libboost-context-dev python3-pandas "$@"
}

# Debian's OTF2 module is for Debian's Python. A file's tests share their programs, so one worker
# takes them all. One more worker than cores fills the time in which others wait for launchers.
run_pytest() {
    local workers=$(($(nproc) < 4 ? $(nproc) + 1 : 4))
    # Without compiled modules, each worker would take seconds to rewrite the tests' assertions.
    env -u PYTHONDONTWRITEBYTECODE \
        /usr/bin/python3 -m pytest -p no:cacheprovider -n "$workers" --dist=loadfile "$@"
}
