# @package _global_
task:
  _name: zp_augmented_translation
  data: ???
  source_lang: ja
  target_lang: en

common:
  user_dir: ???

model:
  _name: transformer
  share_all_embeddings: true
  dropout: 0.3

criterion:
  _name: label_smoothed_cross_entropy
  label_smoothing: 0.1

dataset:
  max_tokens: 4096

optimizer:
  _name: adam
  adam_betas: (0.9,0.98)

lr_scheduler:
  _name: inverse_sqrt
  warmup_updates: 4000

optimization:
  lr: [0.0005]
  max_update: 50000
