# The paper's settings, shared by its four systems. Flags in "$@" outrank them.
plugin=(--user-dir "$(zp-dc user-dir)" -s en -t ja)
training=(
  --arch transformer --share-all-embeddings --optimizer adam --adam-betas '(0.9,0.98)'
  --lr 7e-4 --lr-scheduler inverse_sqrt --warmup-updates 4000 --dropout 0.3
  --criterion label_smoothed_cross_entropy --label-smoothing 0.1 --max-tokens 4096
  --save-interval-updates 1000 --keep-interval-updates 1 --no-epoch-checkpoints --patience 5
  # Validate only at those checkpoints, so that the patience counts them alone.
  --validate-interval 1000000 --save-interval 1000000
  "$@"
)
search=(--beam 4 --lenpen 1 --max-tokens 4096)
update_freq=${UPDATE_FREQ:-8}
