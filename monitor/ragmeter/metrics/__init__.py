"""One module for each scorer, with the metrics that follow from its verdicts.

A module that is added here needs no other edit: `registry` finds it.
"""
