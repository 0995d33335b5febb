import pytest

import thinkroom
from tests.support.data import sums
from tests.support.server import Say


def replay(texts, strategy, gold="7", **fields):
    return thinkroom.run([{"gold": gold, "texts": texts, **fields}], strategy=strategy)


def test_equal_answers_vote_together():
    assert replay(["13", "$12.00", "13", "12", "12."], "vote:n=5", gold="12").accuracy == 1
    assert replay([r"\boxed{3}", r"\boxed{\frac{\pi}{2}}", r"\boxed{\pi/2}"], "vote:n=3", gold=r"\pi/2").accuracy == 1


def test_missing_answers_abstain():
    result = replay(["Hmm.", "No idea.", "Pass.", "7", "7"], "vote:n=5")
    assert (result.accuracy, result.silent_calls, result.answers[0].agreement) == (1, {"unparsed": 3}, 0.4)


def test_a_tie_does_not_depend_on_the_gold_answer():
    assert [replay(["3", "7"], "vote:n=2", gold).answers[0].answer for gold in "37"] == ["3", "3"]


def test_a_cut_off_reply_gets_no_credit():
    result = replay(["One wrong guess would be 9"], "single", gold="9", finish_reasons=["length"])
    assert (result.accuracy, result.outcomes.cut_off, result.outcomes.wrong) == (0, 1, 0)


def test_cut_offs_count_against_accuracy_and_are_billed(server):
    server.script = lambda asked: Say(None, 50, cut=True) if "is 0" in asked.prompt else Say("Answer: 2")
    result = thinkroom.run(sums(2), "openai/m", strategy="single", base_url=server.url)
    assert (result.accuracy, result.outcomes.cut_off, result.billed_tokens) == (0.5, 1, 100)


@pytest.mark.parametrize(("texts", "calls"), [("7777777", 3), ("7177777", 5), ("7171717", 7)])
def test_a_lead_stops_the_vote(texts, calls):
    assert [call.sample for call in replay(list(texts), "vote:n=7,lead=3").answers[0].calls] == list(range(calls))


def test_running_out_of_samples_is_an_error():
    with pytest.raises(thinkroom.InputError, match="has 2 samples"):
        replay(["7", "7"], "vote:n=3")


def test_each_sample_has_its_own_seed_and_nothing_unasked_is_sent(server):
    thinkroom.run(sums(1), "openai/m,seed=1234", strategy="vote:n=5", base_url=server.url)
    assert len({asked.body["seed"] for asked in server.asked}) == 5
    assert set(server.asked[0].body) == {"model", "messages", "max_tokens", "seed"}


def test_a_cascade_escalates_on_disagreement_only():
    cheap = [{"id": i, "gold": "1", "answers": a} for i, a in enumerate([["2", "2"], ["1", "2"], [None, None]])]
    dear = [{"id": i, "gold": "1", "answers": ["1"]} for i in (2, 1, 0)]
    result = thinkroom.run([cheap, dear], strategy="cascade:n=2")
    assert [(answer.answer, len(answer.calls)) for answer in result.answers] == [("2", 2), ("1", 3), ("1", 3)]


def test_a_dry_run_counts_every_call_that_a_vote_could_make():
    rows = [{"question": "2 + 2?", "answer": 4}]
    assert (
        thinkroom.run(rows, lambda prompt: "4", strategy="vote:n=16,lead=3", dry_run=True, ledger=None).dry_run.calls
        == 16
    )
