# CoNLL-2003 with BERT-base: the full recipe, best given a GPU. It has not been run to its end.
data:
  dataset: conll2003
model:
  encoder: google-bert/bert-base-cased
training:
  epochs: 5
