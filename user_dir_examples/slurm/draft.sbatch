#!/usr/bin/env bash
#SBATCH --array=0-31
#SBATCH --gpus=1
#SBATCH --cpus-per-task=4
#SBATCH --requeue
# Usage: sbatch draft.sbatch DATA M1.pt CACHE [more zp-dc draft flags]
set -euo pipefail
zp-dc draft "$1" --model1 "$2" --cache-dir "$3" \
  --num-shards "$SLURM_ARRAY_TASK_COUNT" --shard-id "$SLURM_ARRAY_TASK_ID" "${@:4}"
