"""From a config, the data and the machine to a `Plan`. Only this package sees `auto`, or asks what the user set.

`planner.py` is the way in. A new rule goes in the file of the choice that it makes.
"""
