import pytest

from thinkroom import InputError
from thinkroom.core.amount import Amount, dollars, parse_amount
from thinkroom.core.template import fill


@pytest.mark.parametrize(
    ("typed", "amount"),
    [("4000", Amount(4000)), ("4.1k", Amount(4100)), ("2M", Amount(2e6)), ("0.50usd", Amount(0.5, "usd"))],
)
def test_amounts(typed, amount):
    assert parse_amount(typed, "--spend") == amount


@pytest.mark.parametrize("bad", ["-1", "nan", "inf", "5 euros", "", float("nan"), -3])
def test_bad_amounts_name_the_flag(bad):
    with pytest.raises(InputError, match="--spend"):
        parse_amount(bad, "--spend")


def test_small_sums_keep_their_digits():
    assert [dollars(x) for x in (0.00903, 12.5, 0)] == ["$0.00903", "$12.50", "$0.00"]


def test_templates_leave_other_braces_and_values_alone():
    assert fill(r"{question} \boxed{x} {choices}", question="{choices}", choices="A") == r"{choices} \boxed{x} A"
