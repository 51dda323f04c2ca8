# The quickstart: the embedded, model-labelled sample. Its score is a demonstration, not a benchmark.
data:
  dataset: sample
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
training:
  epochs: 12
  batch_tokens: 256
