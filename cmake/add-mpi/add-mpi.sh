#!/bin/sh
# add-mpi.sh PREFIX MPIS builds the modules for a CMake list of MPIs, and installs them in PREFIX.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

quietly() {
    "$@" > "$work/log" || { cat "$work/log" >&2 && exit 1; }
}

quietly cmake -S "$(dirname "$0")" -B "$work" -DUNITRACE_MPI_COMPILERS="$2"
sed -n 's/^-- MPI wrappers: /Building /p' "$work/log"
quietly cmake --build "$work" -j "$(nproc)"
quietly cmake --install "$work" --prefix "$1"
echo "Installed in $1/lib/unitrace/mpi"
