#!/usr/bin/env bash
# Usage: linearized_tree.sh DATA OUT [more fairseq-train flags]
set -euo pipefail
data=$1 out=$2
shift 2
source "$(dirname "$0")/settings.sh"
trees=$out/trees

if [ ! -d "$trees/data" ]; then
  mkdir -p "$trees"
  for split in train valid test; do
    zp-dc segment --linearize "$data/text/$split.en" > "$trees/$split.en"
    cp "$data/text/$split.ja" "$trees/$split.ja"
  done
  zp-dc prepare -s en -t ja --train "$trees/train" --valid "$trees/valid" --test "$trees/test" \
    --out "$trees/data"
fi
# A linearized tree is about four times as long as its sentence.
fairseq-train "$trees/data" "${plugin[@]}" --update-freq $((4 * update_freq)) "${training[@]}" \
  --skip-invalid-size-inputs-valid-test --save-dir "$out/linearized_tree"
zp-dc translate "$trees/data" --path "$out/linearized_tree/checkpoint_best.pt" "${search[@]}" \
  "$trees/test.en" > "$out/linearized_tree.ja"
