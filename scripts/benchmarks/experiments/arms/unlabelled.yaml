# Arms for few-conll2003.yaml. VAT reads unlabelled text too, for about the same time.
plain: {}
VAT with unlabelled text:
  vat: {}
  data.unlabeled: {en: {path: "dataset:conll2003:train", sample: 3000}}
  training.unlabeled_tokens: 128
  training.max_steps: 160
