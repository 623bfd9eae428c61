#!/usr/bin/env bash
# Usage: add_clause_reorder.sh DATA STOCK.pt OUT [your fairseq-train flags]
set -euo pipefail
data=$1 model1=$2 out=$3
shift 3
task=(--user-dir "$(zp-dc user-dir)" --task clause_reorder --dc-model1 "$model1")

fairseq-train "$data" "${task[@]}" "$@" --save-dir "$out/model2"
fairseq-generate "$data" "${task[@]}" -s en -t ja --path "$out/model2/checkpoint_last.pt" \
  > "$out/model2.log"
zp-dc export "$data" --path "$out/model2/checkpoint_last.pt" --out "$out/exported"
