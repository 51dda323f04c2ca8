# A domain of CrossNER (Liu et al. 2021): 100 or 200 sentences with 9 to 17 labels. Run it from the domain's folder.
data: {train: train.txt, dev: dev.txt, test: test.txt}
model:
  encoder: intfloat/e5-small-v2
  layers: 3
training:
  max_steps: 600
  batch_tokens: 256
  eval_steps: end
