#!/usr/bin/env bash
# Usage: run.sh IN_DOMAIN_DATA TRAINED.pt OUT [your fairseq-train flags]
set -euo pipefail
data=$1 trained=$2 out=$3
shift 3
updates=${UPDATES:-200}

fairseq-train "$data" --user-dir "$(zp-dc user-dir)" --finetune-from-model "$trained" "$@" \
  --lr-scheduler polynomial_decay --warmup-updates $((updates / 10)) \
  --total-num-update "$updates" --max-update "$updates" --save-dir "$out"

source=$data/text/valid.ja
zp-dc translate "$data" --path "$trained" "$source" > "$out/before.en"
zp-dc translate "$data" --path "$out/checkpoint_last.pt" "$source" > "$out/after.en"
zp-dc evaluate --source "$source" --reference "$data/text/valid.en" "$out/before.en" "$out/after.en"
