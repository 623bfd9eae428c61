#!/usr/bin/env bash
# Usage: run.sh DATA OUT [more fairseq-train flags]
set -euo pipefail
data=$1 out=$2
shift 2
source "$(dirname "$0")/settings.sh"
model1=$out/model1/checkpoint_best.pt

# Transformer: the baseline, and model 1
fairseq-train "$data" "${plugin[@]}" --update-freq "$update_freq" "${training[@]}" \
  --save-dir "$out/model1"
fairseq-generate "$data" "${plugin[@]}" "${search[@]}" --path "$model1" \
  --task clause_reorder --dc-merge concat --dc-split none > "$out/transformer.log"

# Not reordering: model 1's translations of the segments, joined
fairseq-generate "$data" "${plugin[@]}" "${search[@]}" --path "$model1" \
  --task clause_reorder --dc-preset paper --dc-merge concat > "$out/not_reordering.log"

# Proposed. Model 2's inputs are twice as long, so a batch needs twice the tokens.
fairseq-train "$data" "${plugin[@]}" --update-freq $((2 * update_freq)) "${training[@]}" \
  --save-dir "$out/model2" --task clause_reorder --dc-preset paper --dc-model1 "$model1"
fairseq-generate "$data" "${plugin[@]}" "${search[@]}" --path "$out/model2/checkpoint_best.pt" \
  --task clause_reorder --dc-model1 "$model1" > "$out/proposed.log"

zp-dc evaluate --source "$data/text/test.en" --reference "$data/text/test.ja" \
  --sentencepiece-model "$data/sentencepiece.bpe.model" --html "$out/report.html" \
  "$out/transformer.log" "$out/not_reordering.log" "$out/proposed.log"
