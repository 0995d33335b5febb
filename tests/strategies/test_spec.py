import pytest
from hypothesis import given
from hypothesis import strategies as st

import thinkroom
from tests.support.data import sums
from thinkroom import InputError
from thinkroom.planning.forecasters import forecast_strategy
from thinkroom.strategies import STRATEGIES, Strategy, parse_spec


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
    "spec", ["single", "vote:n=4", "debate:n=3,rounds=2", "refine:rounds=3", "verify", "cascade:n=3,last=2"]
)
@pytest.mark.parametrize("finish", [None, 10])
def test_a_strategy_makes_the_most_calls_that_it_declares_when_no_reply_helps(spec, finish):
    strategy = parse_spec(spec).but(cap=100, finish=finish)
    models = [lambda prompt: {"text": "so", "finish_reason": "length"}] * (2 if strategy.needs_several_models else 1)
    (answer,) = thinkroom.run(sums(1), models, strategy=str(strategy)).answers
    never_forced = 1 if finish and spec == "verify" else 0  # the grader's feedback states no answer
    assert len(answer.calls) == strategy.most_calls(len(models)) - never_forced


@pytest.mark.parametrize("kind", STRATEGIES.values())
def test_every_strategy_has_a_forecaster(kind):
    assert forecast_strategy.dispatch(kind) is not forecast_strategy.dispatch(Strategy)
