#!/bin/bash
# scripts/install builds OTF2 and libbfd, and the rest comes from the host environment. A Fortran
# module fits only one compiler, so the package has only its source.
set -euo pipefail

read -r -a options <<< "$CMAKE_ARGS"
scripts/install --jobs "$CPU_COUNT" "$PREFIX" "${options[@]}" -DUNITRACE_FORTRAN=OFF \
    -DUNITRACE_FIND_MPI=OFF -DUNITRACE_MPI_COMPILERS="$PREFIX;$BUILD_PREFIX"

# Either MPI will be in the user's environment.
sed -i "s|^$BUILD_PREFIX|$PREFIX|" "$PREFIX"/lib/unitrace/mpi/*.libraries
# Only the build needed these.
rm -r "$PREFIX"/lib/unitrace/dependencies/{include,lib/*.a}
