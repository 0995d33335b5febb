"""Estimates from agents' records. Intervals resample whole runs."""
