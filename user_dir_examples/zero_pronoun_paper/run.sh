#!/usr/bin/env bash
# Usage: run.sh DATA SET.jsonl OUT [more fairseq-train flags]
set -euo pipefail
data=$1 test_set=$2 out=$3
shift 3
plugin=(--user-dir "$(zp-dc user-dir)")
# Transformer base, cut to four layers
training=(
  -s ja -t en --arch transformer --encoder-layers 4 --decoder-layers 4 --share-all-embeddings
  --optimizer adam --adam-betas '(0.9,0.98)' --lr 5e-4 --lr-scheduler inverse_sqrt
  --warmup-updates 4000 --dropout 0.3 --criterion label_smoothed_cross_entropy
  --label-smoothing 0.1 --max-tokens 4096 --max-update 50000 --no-epoch-checkpoints
  --eval-bleu --eval-bleu-remove-bpe sentencepiece --eval-bleu-args '{"beam": 5}'
  --best-checkpoint-metric bleu --maximize-best-checkpoint-metric
  "$@"
)

fairseq-train "$data" "${plugin[@]}" "${training[@]}" --save-dir "$out/baseline"
fairseq-train "$data" "${plugin[@]}" "${training[@]}" --save-dir "$out/pro_aug" \
  --task zp_augmented_translation --zp-preset paper

for system in baseline pro_aug; do
  fairseq-generate "$data" "${plugin[@]}" --task zp_augmented_translation -s ja -t en \
    --path "$out/$system/checkpoint_best.pt" --max-tokens 4096 > "$out/$system.log"
done
zp-dc evaluate --source "$data/text/test.ja" --reference "$data/text/test.en" \
  "$out/baseline.log" "$out/pro_aug.log"
contrastive_zp "$data" --test-set "$test_set" --json "$out/contrastive.json" \
  --path "$out/pro_aug/checkpoint_best.pt" --compare "$out/baseline/checkpoint_best.pt"
