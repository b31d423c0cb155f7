#!/bin/bash
# sbatch -n 64 -t 30 job.sbatch ./app ARGUMENTS
# Traces a program, and stops it in time to finish the run on the job's own nodes. If the job is
# killed all the same, run this on any node: unitrace recover --job ID
#SBATCH --signal=B:USR1@120

export UNITRACE_OUTPUT=run-$SLURM_JOB_ID
export UNITRACE_HANG=${UNITRACE_HANG:-300}

srun unitrace run "$@" &
step=$!
trap 'unitrace status "$UNITRACE_OUTPUT"; kill -TERM $step' USR1

# A signal ends the wait, but not yet the step.
while kill -0 $step 2> /dev/null; do
    wait $step
done
wait $step
status=$?

[[ -d $UNITRACE_OUTPUT/spool ]] && srun unitrace recover "$UNITRACE_OUTPUT"
unitrace report "$UNITRACE_OUTPUT"
exit $status
