# A teacher for nested entities in German. The rest of the training set is its student's raw text.
data:
  language: de
  train: {path: "dataset:germeval2014:train", sample: 3000}
  dev: {path: "dataset:germeval2014:dev", sample: 300}
  test: {path: "dataset:germeval2014:test", sample: 1500}
model:
  encoder: distilbert/distilbert-base-multilingual-cased
training:
  max_steps: 240
  freeze_embeddings: true
  eval_steps: end
