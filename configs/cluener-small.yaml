# CLUENER with the first two layers of Chinese BERT. Its test labels are not public, so dev is what is reported.
data:
  dataset: cluener
model:
  encoder: google-bert/bert-base-chinese
  layers: 2
training:
  epochs: 1
