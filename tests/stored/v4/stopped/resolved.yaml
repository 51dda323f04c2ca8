version: 2
output_dir: stopped
seed: 0
data:
  train:
  - path: train.jsonl
  - path: en.jsonl
    labels:
    - PER
    complete: false
  - path: weak.jsonl
    weak: true
  dev:
  - path: dev.jsonl
  language: en
  unlabeled:
    de:
    - path: de.jsonl
  parallel:
  - en:
    - path: en.jsonl
    de:
    - path: de.jsonl
model:
  encoder: auto
  start_from: model
  layers: null
  dropout: null
  head: globalpointer
  head_size: 64
  rope: true
  projection: null
  capitals: true
  max_length: 32
  max_span: auto
  decoding: auto
  whole_words: auto
  split_tokens: true
  breaks: true
  markup: auto
  respell: true
  nesting: learned
  threshold: auto
training:
  minutes: null
  epochs: auto
  max_steps: 6
  revisions:
  - - 2
    - 8
  learning_rate: 0.01
  layer_decay: 1.0
  head_learning_rate: 0.01
  vector_learning_rate: null
  weight_decay: 0.01
  warmup: 0.1
  clip: 1.0
  batch_tokens: 48
  unlabeled_tokens: null
  join: 0.5
  recase: 0.2
  relayout: 0.05
  accumulation: 1
  gradient_checkpointing: false
  freeze_embeddings: false
  eval_steps: null
  patience: 5
  dev_margin: 0.0571
  checkpoint_steps: 500
  checkpoint_minutes: 10.0
  keep_checkpoints: 2
  log_steps: 1
  device: cpu
  threads: null
  precision: fp32
  tensorboard: false
rdrop:
  weight: learned
  divergence: sigmoid
  start: 0.0
  ramp: 0.15
  rate: 0.05
  max_weight: 3.0
vat:
  weight: 0.3
  radius: 0.05
  start: 0.2
  ramp: 0.15
adversary:
  weight: learned
  loss: confusion
  start: 0.0
  target: 0.99
  rate: 0.2
  damping: 8.0
  max_weight: 10.0
  hidden_size: 8
  learning_rate: 0.002
  extra_steps: 5
translation_consistency:
  weight: learned
  start: 0.0
self_training:
  weight: 0.5
  start: 0.0
  masking: 0.15
  hold_rate: true
distillation:
  teacher: model
  weight: 2.0
  swaps: 5
retention:
  weight: 1.0
  replay: true
gaps:
  start: 0.15
  above: -3.0
