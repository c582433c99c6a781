#!/usr/bin/env bash
# An array of requeueing jobs, one for each run of a sweep.
#
#   sbatch --array=0-19 [--time=4:00:00 ...] array.sbatch SWEEP.toml [flags of gridrace run]
#
# With no --array, it counts the runs and submits itself again, with the options below alone.
# A sweep may be larger than the site's largest array, usually 1,001. Then give --array=0-1000: element 7
# makes runs 7, 1008 and so on.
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

config=$(scontrol show config)
largest=$(grep -oE '(^MaxArraySize *|max_array_tasks)= *[0-9]+' <<<"$config" | tr -dc '0-9\n' | sort -n | head -n 1)
largest=${largest:-1001}
if [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
    runs=$("$gridrace" check --list "$@") || exit
    exec sbatch --array=0-$(($(head -n "$largest" <<<"$runs" | wc -l) - 1)) "$0" "$@"
fi

# The site's MpiDefault, where it has one.
mpi=$(awk '$1 == "MpiDefault" && $3 !~ /none|null/ { print $3 }' <<<"$config")
case $("$gridrace" --version) in
*"no MPI"*) mpi=none ;;
*"Open MPI"*) mpi=${mpi:-pmix} ;;
*) mpi=${mpi:-pmi2} ;;
esac

job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
# A launcher's exit code confuses a crash with a kill. So each rank notes its own, and the first counts.
# The end of a rank ends the step, except for a killed worker, whose tasks go to the others.
exits=$PWD/.gridrace-$job.exits kills=$PWD/.gridrace-$job.kills
# shellcheck disable=SC2016
rank=(sh -c 'trap : HUP INT TERM USR1 USR2 XCPU
    GRIDRACE_EXITS=$0 "$@" && exit
    code=$?; echo $code >>"$0"
    [ $code = 137 ] && [ $SLURM_PROCID != 0 ] || exit $code' "$exits" "$gridrace")

run=$SLURM_ARRAY_TASK_ID
while :; do
    : >"$exits"
    # One rank a node, whose threads take all the cores that the job has there.
    srun --mpi="${SLURM_MPI_TYPE:-$mpi}" --cpu-bind=none --kill-on-bad-exit \
        "${rank[@]}" run "$@" --element "$run"
    code=$?
    read -r first <"$exits" && code=$first
    grep -qx 0 "$exits" && code=0 # Rank 0 finished without a worker.
    rm -f "$exits"
    ((code == 0 && largest > 0)) || break
    ((run += largest))
    "$gridrace" check --list "$@" --element $run 2>&1 | grep -q 'runs, numbered from 0' && break
done

# Go on after a clean stop (99), or a kill by KILL, USR1, USR2 or TERM that is not the fifth quick one in a row.
if [[ $code =~ ^(137|138|140|143)$ ]] && ((SECONDS < 600)); then echo >>"$kills"; else rm -f "$kills"; fi
[[ $code =~ ^(99|137|138|140|143)$ ]] || exit "$code"
if [[ -e $kills ]] && (($(wc -l <"$kills") >= 5)); then
    rm "$kills"
    echo "Giving up: a rank was killed early in 5 starts in a row. Is it short of memory?" >&2
    exit 1
fi

# A job that is no longer running was cancelled, or was preempted and is requeued already.
for pause in 2 5 10 0; do
    state=$(squeue --noheader --format=%T --jobs="$job") &&
        { [[ $state != RUNNING ]] || scontrol requeue "$job"; } && break
    sleep $pause
done
exit "$code"
