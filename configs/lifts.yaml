# 1,000 sentences of CoNLL-2003 with MiniLM, for finding what lifts F1. It has no test set on purpose.
data:
  train: {path: "dataset:conll2003:train", sample: 1000}
  dev: {path: "dataset:conll2003:dev", sample: 1500}
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
training:
  epochs: 4
  eval_steps: 10000  # only after the last step
