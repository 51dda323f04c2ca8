# A teacher from all of CoNLL-2003, in one epoch.
data:
  dataset: conll2003
  dev: {path: "dataset:conll2003:dev", sample: 1000}
model:
  encoder: intfloat/e5-small-v2
training:
  epochs: 1
  eval_steps: end
