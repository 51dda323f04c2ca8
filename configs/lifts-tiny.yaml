# 3,000 sentences of CoNLL-2003 with a two-layer BERT, for finding what lifts F1. It has no test set on purpose.
data:
  train: {path: "dataset:conll2003:train", sample: 3000}
  dev: dataset:conll2003:dev
model:
  encoder: google/bert_uncased_L-2_H-128_A-2
training:
  epochs: 4
  eval_steps: 10000  # only after the last step
