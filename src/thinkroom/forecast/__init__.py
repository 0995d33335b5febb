"""Samples in, the accuracy and cost of each strategy out. Pure NumPy and SciPy."""
