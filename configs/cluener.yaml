# CLUENER with Chinese BERT: the full recipe, best given a GPU. It has not been run; docs/results.md has a shorter run.
# The test labels are not public, so dev is what is reported.
data:
  dataset: cluener
model:
  encoder: google-bert/bert-base-chinese
training:
  epochs: 5
