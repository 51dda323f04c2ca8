version: 2
output_dir: stopped
data:
  language: en
  train: [train.jsonl, {path: en.jsonl, labels: [PER], complete: false}, {path: weak.jsonl, weak: true}]
  dev: dev.jsonl
  unlabeled: {de: de.jsonl}
  parallel: [{en: en.jsonl, de: de.jsonl}]
model: {start_from: model}
training: {batch_tokens: 48, device: cpu, head_learning_rate: 0.01, learning_rate: 0.01, log_steps: 1, max_steps: 6, revisions: [[2, 8]]}
rdrop: {weight: learned, start: 0}
vat: {}
adversary: {hidden_size: 8, start: 0, target: 0.99}
translation_consistency: {start: 0}
self_training: {start: 0}
distillation: {teacher: model, swaps: 5}
