#!/usr/bin/env bash
#SBATCH --cpus-per-task=4
#SBATCH --requeue
# Usage: sbatch --array=1-N run.sbatch FILE. Each task runs its line of FILE.
set -euo pipefail
bash -c "$(sed -n "${SLURM_ARRAY_TASK_ID}p" "$1")"
