#!/usr/bin/env bash
# Usage: add_zero_pronouns.sh DATA STOCK.pt SET.jsonl OUT [your fairseq-train flags]
set -euo pipefail
data=$1 stock=$2 test_set=$3 out=$4
shift 4
common=(--user-dir "$(zp-dc user-dir)" --finetune-from-model "$stock" "$@")

fairseq-train "$data" "${common[@]}" --save-dir "$out/dropping" --task zp_augmented_translation
# The control: as many updates without dropping. Further training alone changes the scores.
fairseq-train "$data" "${common[@]}" --save-dir "$out/control" --task zp_augmented_translation \
  --zp-drop-prob 0

contrastive_zp "$data" --test-set "$test_set" \
  --path "$out/dropping/checkpoint_last.pt" --compare "$out/control/checkpoint_last.pt"
zp-dc export "$data" --path "$out/dropping/checkpoint_last.pt" --out "$out/exported"
