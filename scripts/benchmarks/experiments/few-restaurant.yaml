# 1,000 requests of the MIT restaurant corpus with tiny BERT, which is cheap enough for every ablation.
data:
  train: {path: "dataset:mit-restaurant:train", sample: 1000}
  dev: dataset:mit-restaurant:dev
  test: dataset:mit-restaurant:test
model:
  encoder: google/bert_uncased_L-2_H-128_A-2
training:
  max_steps: 1000
  batch_tokens: 256
  eval_steps: 100
  patience: null
