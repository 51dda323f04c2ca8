"""From a config, the data and the machine to a `Plan`. Only this package resolves `auto`, or asks what the user set.

`planner.py` is the way in. A new rule goes in the file of the choice that it makes:

    the encoder                         encoder_choice.py, from presets.py and the times in costs.py
    the methods, and their dropout      methods.py
    the model's settings                model.py, which starts from model_settings.py
        its head and first threshold    few_labels.py
        its span limits and token cuts  span_lengths.py, nesting.py and token_cuts.py, by the rule in conventions.py
        what `start_from` hands down    start_from.py
    the batch and the run's length      length.py
    how often rows are recased          few_labels.py
    the learning rates; the precision   rates.py; precision.py
    how far dev may choose the model    selection.py

A top-up is a run that trains on from a model, with data that lacks some of the text which that model learned from.
`resolved.py` writes a plan as a config. `first_config.py` and `encoder_check.py` serve `init` and `check`.
"""
