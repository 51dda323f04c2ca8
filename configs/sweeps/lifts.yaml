# Arms for configs/lifts-tiny.yaml.
plain: {}
word dropout 0.1: {training.word_dropout: 0.1}
boundary smoothing 0.1: {training.boundary_smoothing: 0.1}
averaging: {training.averaging: 0.4}
layer decay 0.7: {training.layer_decay: 0.7, training.learning_rate: 7e-4}
rate 1e-3: {training.learning_rate: 1e-3}
head size 32: {model.head_size: 32}
head size 128: {model.head_size: 128}
small initial head: {training.head_init: 0.25}
R-Drop 0.3: {rdrop.weight: 0.3}
