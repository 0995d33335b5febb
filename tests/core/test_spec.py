import pytest
from hypothesis import given
from hypothesis import strategies as st

from thinkroom import InputError
from thinkroom.core.amount import Amount, dollars, parse_amount
from thinkroom.core.template import fill
from thinkroom.strategies import parse_spec


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("single", "single"), ("vote: cap=4k, n=5", "vote:n=5,cap=4000"), ("vote:lead=3,n=40", "vote:n=40,lead=3")],
)
def test_a_spec_is_repeated_in_key_order(typed, shown):
    assert str(parse_spec(typed)) == shown


@pytest.mark.parametrize("bad", ["", "poll", "vote:n=0", "vote:n=2.5", "vote:n=3,n=4", "single:n=2", "vote:n=9999"])
def test_a_bad_spec_is_refused(bad):
    with pytest.raises(InputError):
        parse_spec(bad)


@given(st.sampled_from(["vote:", "single:", "cascade:", ""]), st.text("nledcap=,0123456789k.-²", max_size=14))
def test_any_spec_is_refused_or_reads_back(name, rest):
    try:
        spec = parse_spec(name + rest)
    except InputError:
        return
    assert parse_spec(str(spec)) == spec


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
