"""Estimates from agents' records, each with a 95% interval that resamples whole runs.

`bootstrap` and `regressions` are the statistics. The other modules measure one subject each. docs/audit.md lists the
estimates, and docs/methods.md says which are the paper's.
"""
