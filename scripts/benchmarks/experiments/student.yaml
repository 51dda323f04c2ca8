# Tiny BERT as the student of runs/teacher, which was trained on the same 1,000 sentences of CoNLL-2003.
data:
  train: {path: "dataset:conll2003:train", sample: 1000}
  dev: {path: "dataset:conll2003:dev", sample: 300}
  test: dataset:conll2003:test
model:
  encoder: google/bert_uncased_L-2_H-128_A-2
training:
  max_steps: 600
  batch_tokens: 192
  unlabeled_tokens: 448
  eval_steps: end
