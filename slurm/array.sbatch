#!/usr/bin/env bash
# An array of requeueing jobs, one for each run of a sweep.
#
#   sbatch --array=0-19 [--time=4:00:00 ...] array.sbatch SWEEP.toml [flags of gridrace run]
#
# With no --array, it counts the runs and submits itself again, with the options below alone.
#
#SBATCH --job-name=gridrace
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

# Load your site's MPI module here, if it has one.
PATH=$PATH:$HOME/.cargo/bin:$PWD/target/release
gridrace=$(command -v gridrace) || { echo "gridrace is not on the PATH" >&2; exit 2; }

if [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
    runs=$("$gridrace" check --list "$@") || exit
    exec sbatch --array=0-$(($(wc -l <<<"$runs") - 1)) "$0" "$@"
fi

case $("$gridrace" --version) in
*"no MPI"*) mpi=none ;;
*"Open MPI"*) mpi=pmix ;;
*) mpi=pmi2 ;;
esac

# One rank a node, whose threads take all the cores that the job has there.
srun --mpi="${SLURM_MPI_TYPE:-$mpi}" --cpu-bind=none "$gridrace" run "$@" --element "$SLURM_ARRAY_TASK_ID"
code=$?

# Slurm requeues a preempted job itself, but not one that stops at its time limit (99) or has a rank
# killed by KILL, USR1, USR2 or TERM. A job that is no longer running was cancelled, or is requeued.
[[ $code =~ ^(99|137|138|140|143)$ ]] || exit "$code"
job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
for pause in 2 5 10 0; do
    state=$(squeue --noheader --format=%T --jobs="$job") &&
        { [[ $state != RUNNING ]] || scontrol requeue "$job"; } && break
    sleep $pause
done
exit "$code"
