#!/usr/bin/env bash
# Runs a manifest as a Slurm job array. The tasks share the output folder, and its summary.csv holds the rows of all.
# Submit the same command again to finish what a time limit or a failed node left.
#
# usage: sbatch [--array=1-N] [--gpus=1] batch.sbatch MANIFEST.csv -o DIR [OPTIONS OF braggtrace batch]
#
# BRAGGTRACE names the executable, if it is not on the PATH.

#SBATCH --job-name=braggtrace
#SBATCH --array=1-4
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=2:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=braggtrace-%A_%a.log
set -euo pipefail

if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != SLURM_ARRAY_TASK_COUNT)); then
    echo "Give --array a range without gaps, such as 1-8." >&2
    exit 2
fi
exec "${BRAGGTRACE:-braggtrace}" batch "$@" --threads "$SLURM_CPUS_PER_TASK" \
    --shard "$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))/$SLURM_ARRAY_TASK_COUNT"
