adversary:
  hidden_size: 8
  target: 0.99
  weight: learned
data:
  dev: dev.jsonl
  language: en
  parallel:
  - de: de.jsonl
    en: en.jsonl
  train: train.jsonl
  unlabeled:
    de: de.jsonl
model:
  encoder: encoder
  head_size: 8
  max_length: 32
  max_span: 6
output_dir: stopped
rdrop:
  target: 0.001
  weight: learned
self_training:
  start: 0
training:
  batch_tokens: 48
  device: cpu
  head_learning_rate: 0.01
  learning_rate: 0.01
  log_steps: 1
  max_steps: 6
translation_consistency:
  start: 0
vat:
  weight: 0.3
version: 1
