# 200 sentences of CoNLL-2003, trained until dev stops rising. Dev and test are fixed random slices.
data:
  train: {path: "dataset:conll2003:train", sample: 200}
  dev: {path: "dataset:conll2003:dev", sample: 300}
  test: {path: "dataset:conll2003:test", sample: 1000}
model:
  encoder: intfloat/e5-small-v2
  layers: 3
training:
  max_steps: 480
  batch_tokens: 256
  eval_steps: 100
  patience: null
