#!/bin/bash
# Traces an MPI program, and looks for a call with its source line in the report.
set -euo pipefail

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
read -r -a flags < <(pkg-config --cflags --libs unitrace)
mpicc -g share/examples/pairs.c "${flags[@]}" -lm -o pairs
mpiexec -n 2 ./pairs
unitrace report | tee report.txt
grep -q 'MPI_Allreduce' report.txt
grep -q 'pairs\.c:[0-9]' report.txt
test -s unitrace-pairs-*/traces.otf2
