# The recipe for languages without labels, against plain training for the same time.
plain: {translation_consistency: null, self_training: null, training.max_steps: 300}
recipe: {}
