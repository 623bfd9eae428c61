#!/usr/bin/env bash
#SBATCH --array=0-31
#SBATCH --gpus=1
#SBATCH --cpus-per-task=4
#SBATCH --requeue
# Usage: sbatch draft.sbatch DATA M1.pt CACHE [more zp-dc draft flags]
set -euo pipefail
# A shard that is submitted again is an array of one, so CACHE keeps the size of the whole array.
mkdir -p "$3/shards"
touch "$3/shards/$((SLURM_ARRAY_TASK_MAX + 1))"
shards=$(ls "$3/shards" | sort -n | tail -1)
zp-dc draft "$1" --model1 "$2" --cache-dir "$3" \
  --num-shards "$shards" --shard-id "$SLURM_ARRAY_TASK_ID" "${@:4}"
