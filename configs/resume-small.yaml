# Chinese résumés, with the first two layers of Chinese BERT.
data:
  dataset: resume
model:
  encoder: google-bert/bert-base-chinese
  layers: 2
training:
  epochs: 1
