# XLM-R from all of CoNLL-2003's English labels, with no method. It is the teacher of crosslingual-student.yaml.
output_dir: runs/crosslingual-teacher
data:
  train: dataset:conll2003:train
  dev: {path: "dataset:conll2003:dev", sample: 300}
model:
  encoder: FacebookAI/xlm-roberta-base
training:
  epochs: 1
  freeze_embeddings: true
  eval_steps: end
