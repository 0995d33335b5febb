"""E-values and confidence sequences: evidence that stays valid however often you look at it. Pure."""

from thinkroom.evidence.difference import Difference
from thinkroom.evidence.families import across_data_sets, closed_test, effort_declines, larger_model_tests
from thinkroom.evidence.paired import paired_e_value
from thinkroom.evidence.rates import against_chance, confidence_sequence, lower_bound

__all__ = [
    "Difference",
    "across_data_sets",
    "against_chance",
    "closed_test",
    "confidence_sequence",
    "effort_declines",
    "larger_model_tests",
    "lower_bound",
    "paired_e_value",
]
