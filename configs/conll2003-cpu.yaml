# CoNLL-2003 with MiniLM, for a CPU.
data:
  dataset: conll2003
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
training:
  epochs: 3
  eval_steps: 10000  # only after the last step
