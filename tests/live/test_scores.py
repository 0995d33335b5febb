"""Scores from llama.cpp's server, Ollama and the embedded model, which all run the same checkpoint here."""

import pytest

from tests.live.served import FACT, STORY, TOO_LONG, Served
from tests.support.data import TINY
from tests.support.tasks import requests_for_tools
from thinkroom.models import CallError

SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
"""The embedded model's template adds this where no system message is given, and the servers' templates do not."""


@pytest.fixture
def llama(anthropic):
    """The same server, on its route in OpenAI's format."""
    return Served("openai/tiny", f"{anthropic.url}/v1")


@pytest.fixture(params=["llama", "ollama"])
def scoring(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("settings", ["temperature=0", "temperature=1,seed=3"])
def test_asking_changes_neither_the_reply_nor_its_bill(scoring, settings):
    scoring.reply(STORY, 1)  # a prompt that is read afresh may round otherwise than one that is cached
    plain = scoring.reply(STORY, 12, settings)
    scored = scoring.reply(STORY, 12, settings, wants_score=True)
    assert (scored.text, scored.usage.total, plain.score) == (plain.text, plain.usage.total, None)
    assert -5 < scored.score < 0


def test_the_temperature_does_not_change_the_score_of_the_same_words(scoring):
    cold = scoring.reply(FACT, 4, wants_score=True)
    warm = scoring.reply(FACT, 4, "temperature=0.3,seed=1", wants_score=True)
    assert (warm.text, warm.score) == (cold.text, pytest.approx(cold.score, abs=0.02))


def test_a_call_with_tools_is_answered(scoring):
    fields = {"tools": requests_for_tools(1)[0]["tools"], "tool_choice": "required", "parallel_tool_calls": False}
    reply = scoring.reply("Where is order #3?", 60, fields=fields, wants_score=True)
    assert reply.tool_calls
    assert reply.score is None or reply.score <= 0


def test_an_overflow_is_still_an_overflow(scoring):
    with pytest.raises(CallError, match="pass the context"):
        scoring.reply(TOO_LONG, 4, wants_score=True)


@pytest.mark.parametrize(("cap", "finish"), [(4, "length"), (30, "stop")])
def test_the_embedded_model_agrees_with_llama_cpp(llama, cap, finish):
    embedded = Served(TINY, None).reply(FACT, cap, system=SYSTEM, wants_score=True)
    served = llama.reply(FACT, cap, system=SYSTEM, wants_score=True)
    assert (embedded.text, embedded.usage.total, embedded.finish) == (served.text, served.usage.total, finish)
    assert embedded.score == pytest.approx(served.score, abs=0.05)  # the two round their weights differently


def test_ollama_agrees_with_llama_cpp_but_leaves_out_the_end_token(llama, ollama):
    whole = ollama.reply(FACT, 30, wants_score=True)
    without_end = llama.reply(FACT, whole.usage.output - 1, wants_score=True)
    assert (whole.text, whole.score) == (without_end.text, pytest.approx(without_end.score, abs=0.01))
