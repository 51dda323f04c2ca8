# 200 sentences of Chinese résumés, trained as in few-conll2003.yaml.
data:
  train: {path: "dataset:resume:train", sample: 200}
  dev: {path: "dataset:resume:dev", sample: 150}
  test: dataset:resume:test
model:
  encoder: google-bert/bert-base-chinese
  layers: 2
training:
  max_steps: 480
  batch_tokens: 256
  eval_steps: 100
  patience: null
