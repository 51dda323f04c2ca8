# 400 sentences of Dutch and a large encoder, scored on dev only. A run takes about 17 minutes of one core.
data:
  train: {path: "dataset:conll2002-nl:train", sample: 400}
  dev: {path: "dataset:conll2002-nl:dev", sample: 1000}
model:
  encoder: FacebookAI/xlm-roberta-base
training:
  max_steps: 500
  batch_tokens: 256
  eval_steps: end
