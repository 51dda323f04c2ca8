# Rare and new names in social media, with MiniLM.
data:
  dataset: wnut17
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
training:
  epochs: 3
  eval_steps: 10000  # only after the last step
