# Labels in English only, scored on Spanish, Dutch and German. Every `sample` is a fixed random slice.
# Only English dev labels choose anything, and no test text is among the unlabelled or parallel text.
data:
  train: {path: "dataset:conll2003:train", sample: 3600}
  dev: {path: "dataset:conll2003:dev", sample: 200}
  test:
    - {path: "dataset:conll2002-es:test", sample: 300}
    - {path: "dataset:conll2002-nl:test", sample: 500}
    - {path: "dataset:conll2003-de:test", sample: 500}
  unlabeled:
    es: {path: "dataset:conll2002-es:dev", sample: 1000}
    nl: {path: "dataset:conll2002-nl:dev", sample: 1000}
    de: {path: "dataset:conll2003-de:dev", sample: 1000}
  parallel:
    - en: {path: "dataset:pud-en:test", sample: 500}
      de: {path: "dataset:pud-de:test", sample: 500}
      pt: {path: "dataset:pud-pt:test", sample: 500}
  agreement:
    en: {path: "dataset:europarl-en:test", sample: 200}
    de: {path: "dataset:europarl-de:test", sample: 200}
    es: {path: "dataset:europarl-es:test", sample: 200}
model:
  encoder: distilbert/distilbert-base-multilingual-cased
training:
  max_steps: 300
  unlabeled_tokens: 384
  freeze_embeddings: true
  eval_steps: end
translation_consistency: {}
self_training: {}
