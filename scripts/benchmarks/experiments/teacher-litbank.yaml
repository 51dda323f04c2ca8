# A teacher for nested entities in long texts, from a third of LitBank's books. The others are its student's raw text.
data:
  dataset: litbank
  train: {path: "dataset:litbank:train", sample: 24}
model:
  encoder: intfloat/e5-small-v2
training:
  epochs: 3
  batch_tokens: 256
  eval_steps: end
