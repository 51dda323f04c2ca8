# 400 sentences of Dutch and multilingual DistilBERT, for comparisons on dev.
data:
  train: {path: "dataset:conll2002-nl:train", sample: 400}
  dev: {path: "dataset:conll2002-nl:dev", sample: 300}
model:
  encoder: distilbert/distilbert-base-multilingual-cased
training:
  max_steps: 300
  batch_tokens: 256
  eval_steps: end
