"""Personal layers: one person's examples, fitted on top of a base that they never change.

`features.py` reads each example, `lesson.py` turns them all into a `Fit`, and `fit.py` makes one
model of that and the base. All three are recorded for bundles, and follow `decision.py`'s rules.
"""

# How many examples a layer keeps.
MEMORY = 300
