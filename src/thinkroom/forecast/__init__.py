"""Samples in, the accuracy and cost of each strategy out. Pure NumPy and SciPy.

docs/forecasting.md gives the method and its constants, and docs/theory.md the equations of the token-budget theory.
"""
