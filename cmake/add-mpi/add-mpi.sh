#!/bin/sh
# add-mpi.sh PREFIX MPIS builds the modules for a CMake list of MPIs, and installs them in PREFIX.
set -eu
# scripts/install keeps a CMake there if the machine has no recent one.
PATH=$1/lib/unitrace/dependencies/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

quietly() {
    "$@" > "$work/log" || { cat "$work/log" >&2 && exit 1; }
}

quietly cmake -S "$(dirname "$0")" -B "$work" -DUNITRACE_MPI_COMPILERS="$2"
refused=$(sed -n 's/^-- Not an MPI: //p' "$work/log" | head -n 1)
if [ -n "$refused" ]; then
    printf 'unitrace: %s is neither the mpicc nor the directory of an MPI with the ABI of %s\n' \
        "$refused" "Open MPI, of MPICH or of the MPI standard" >&2
    exit 2
fi
sed -n 's/^-- MPI wrappers: /Building /p' "$work/log"
quietly cmake --build "$work" -j "$(nproc)"
quietly cmake --install "$work" --prefix "$1"
echo "Installed in $1/lib/unitrace/mpi"
