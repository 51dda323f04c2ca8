# RoBERTa on 1,000 sentences of CoNLL-2003, as a teacher.
data:
  train: {path: "dataset:conll2003:train", sample: 1000}
  dev: {path: "dataset:conll2003:dev", sample: 300}
  test: dataset:conll2003:test
model:
  encoder: FacebookAI/roberta-base
  head: globalpointer
training:
  max_steps: 280
  batch_tokens: 256
  eval_steps: end
