# Arms for configs/crosslingual.yaml. Its recipe, and plain training for the same steps and for the same time.
plain: {translation_consistency: null, self_training: null}
recipe: {}
plain, as long: {translation_consistency: null, self_training: null, training.max_steps: 560}
