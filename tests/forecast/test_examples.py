import doctest

import pytest

from thinkroom.forecast import error_shares, gain_curves, groups, synergy


@pytest.mark.parametrize("module", [error_shares, gain_curves, groups, synergy], ids=lambda module: module.__name__)
def test_the_examples_in_the_docstrings_of_the_theory_pass(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > 0
    assert failed == 0
