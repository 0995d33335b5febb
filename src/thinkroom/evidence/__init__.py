"""E-values and confidence sequences: evidence that stays valid however often you look at it.

An *e-value* is the wealth, from a start of 1, of someone who bets against a hypothesis. If the hypothesis is true, the
chance that the wealth ever reaches 1/alpha is at most alpha. So 20 is significant at 5%, whenever you choose to stop.

A *confidence sequence* is the matching interval. The chance that it ever misses the true value is at most alpha.

Most of the tests are those of Ekekezie (arXiv 2609.12162); docs/methods.md says which. The package does no I/O.
"""

from thinkroom.evidence.difference import Difference
from thinkroom.evidence.families import Significance, across_data_sets, closed_test, effort_declines, larger_model_tests
from thinkroom.evidence.paired import paired_e_value
from thinkroom.evidence.rates import ChanceResult, against_chance, confidence_sequence, lower_bound

__all__ = [
    "ChanceResult",
    "Difference",
    "Significance",
    "across_data_sets",
    "against_chance",
    "closed_test",
    "confidence_sequence",
    "effort_declines",
    "larger_model_tests",
    "lower_bound",
    "paired_e_value",
]
