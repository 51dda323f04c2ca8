# Nested entities in English web text, with a two-layer BERT.
data:
  dataset: ewt-nner
model:
  encoder: google/bert_uncased_L-2_H-128_A-2
training:
  epochs: 3
