# Only data and minutes, for a whole named dataset. `--set data.dataset=NAME` picks another.
data:
  dataset: wnut17
training:
  minutes: 20
