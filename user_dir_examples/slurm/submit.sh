#!/usr/bin/env bash
# Usage: submit.sh reproduce|trial|tune ITS_ARGUMENTS...
# Submits each round of the command's runs as job arrays, and waits, until it has written its report.
set -euo pipefail
job=$(dirname "$0")/run.sbatch
# The nodes must be able to read it.
rounds=$(mktemp -d "$PWD/zp-dc-rounds.XXXXXX")

# Usage: submit FILE [flags of sbatch]
submit() {
  [ -s "$1" ] || return 0
  sbatch --wait --array="1-$(wc -l < "$1")" --output="$rounds/%A_%a.out" "${@:2}" "$job" "$1"
}

while true; do
  zp-dc "$1" --print-commands "${@:2}" > "$rounds/all"
  [ -s "$rounds/all" ] || break
  grep ' && CUDA_VISIBLE_DEVICES= ' "$rounds/all" > "$rounds/cpu" || true
  grep -v ' && CUDA_VISIBLE_DEVICES= ' "$rounds/all" > "$rounds/gpu" || true
  submit "$rounds/cpu" ${CPU_FLAGS:-} &
  failed=
  submit "$rounds/gpu" ${GPU_FLAGS:---gpus=1} || failed=1
  wait $! || failed=1
  if [ "$failed" ]; then
    echo "A run failed: see its log.txt in --out, and $rounds. Run this again to go on." >&2
    exit 1
  fi
done
rm -r "$rounds"
