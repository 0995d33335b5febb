import re

import pytest

import thinkroom
from tests.support.data import TINY, sums
from tests.support.server import Say
from thinkroom.core.call import estimate_tokens


def scripted(reply):
    """A model whose replies come from `reply(prompt, sample, cap)`, and the prompts and caps that it was sent."""
    sent = []

    def model(prompt, sample, cap):
        sent.append((prompt, cap))
        return reply(prompt, sample, cap)

    return model, sent


def test_a_round_reads_the_round_before_and_nothing_else():
    model, sent = scripted(lambda prompt, sample, cap: f"<r{sample // 3}a{sample % 3}> Answer: 1")
    thinkroom.run(sums(1), model, strategy="debate:n=3,rounds=2", concurrency=1)
    read = [re.findall(r"<r\da\d>", prompt) for prompt, _ in sent]
    assert read == [[]] * 3 + [[f"<r{r}a{a}>" for a in range(3) if a != me] for r in (0, 1) for me in range(3)]
    assert all(prompt.startswith("What is 0 + 1?") for prompt, _ in sent)


def test_round_zero_is_the_votes_samples_and_equal_prompts_stay_separate_calls(server):
    thinkroom.run(sums(1), "openai/m", strategy="vote:n=3", base_url=server.url)
    assert thinkroom.run(sums(1), "openai/m", strategy="debate:n=3", base_url=server.url).billed_calls == 3


@pytest.mark.parametrize("text", ["word " * 500 + "Answer: 42", "Answer: 42\n" + "I am sure of it. " * 200])
def test_a_message_is_cut_to_m_tokens_and_keeps_its_conclusion(text):
    model, sent = scripted(lambda *_: "<think>secret</think>" + text)
    thinkroom.run(sums(1), model, strategy="debate:n=2,m=40", templates={"debate": "{question}|{peers}"})
    message = sent[-1][0].partition("Solver 1:\n")[2]
    assert 30 < estimate_tokens(message) <= 40
    assert message.endswith("Answer: 42")
    assert "secret" not in sent[-1][0]


def test_teams_and_stages_take_the_models_in_order(server):
    server.script = lambda asked: f"{asked.body['model']} says so. Answer: 1"
    options = {"base_url": server.url, "concurrency": 1}
    team = thinkroom.run(sums(1), ["openai/a", "openai/b"], strategy="debate:n=3", **options)
    assert [call.model[7] for call in team.answers[0].calls] == list("abaaba")
    thinkroom.run(sums(1, 5), ["openai/a", "openai/b", "openai/c"], strategy="verify", **options)
    assert [asked.body["model"] for asked in server.asked[-3:]] == list("abc")
    assert re.findall(r"(\w) says so", server.asked[-1].prompt) == ["a", "b"]


def test_refining_reads_all_earlier_drafts_and_answers_with_the_last():
    model, sent = scripted(lambda prompt, sample, cap: f"Answer: {sample + 70}")
    assert thinkroom.run(sums(1), model, strategy="refine:rounds=1").answers[0].answer == "70"
    assert thinkroom.run(sums(1), model, strategy="refine:rounds=3").answers[0].answer == "72"
    assert re.findall(r"7\d", sent[-1][0]) == ["70", "71"]


@pytest.mark.parametrize("strategy", ["debate:n=4,rounds=2", "refine:rounds=3", "verify", "vote:n=2,finish=8"])
@pytest.mark.parametrize("window", [200, 450, 900])
def test_reading_plus_the_cap_never_passes_the_window(server, strategy, window):
    server.script = lambda asked: Say("we add one and so on " * 60 + "Answer: 1", 300, len(asked.prompt) // 4)
    thinkroom.run(sums(2), "openai/m", strategy=strategy, window=window, base_url=server.url)
    assert max(len(asked.prompt) // 4 + asked.cap for asked in server.asked) <= window


def test_a_call_with_no_room_is_reported_and_not_sent():
    model, sent = scripted(lambda *_: "word " * 90 + "Answer: 1")
    result = thinkroom.run(sums(1), model, strategy="debate:n=4", window=300)
    assert (len(sent), result.outcomes.failed, result.silent_calls) == (4, 1, {"no_room": 4})
    assert "no room" in result.answers[0].error


def test_the_embedded_model_fills_the_window_exactly():
    story = [{"question": "Write a very long story."}]
    result = thinkroom.run(story, TINY + ",temperature=0", strategy="single", window=70, prompt="{question}")
    assert result.tokens == 70


def test_a_prompt_that_the_server_cut_is_flagged_and_is_no_wrong_answer(server):
    server.script = lambda asked: Say("Answer: 5", input=2050)
    long = [{"question": "some more words here " * 2000, "answer": 1}]
    result = thinkroom.run(long, "openai/m", strategy="single", base_url=server.url)
    assert (result.outcomes.wrong, result.outcomes.failed, result.silent_calls) == (0, 1, {"cut_input": 1})


def test_finish_forces_an_answer_within_the_cap(server):
    server.script = lambda a: Say("Answer: 1", 3) if "cut off" in a.prompt else Say("so far " * 99, 500)
    result = thinkroom.run(sums(1), "openai/m", strategy="single:cap=100,finish=10", base_url=server.url)
    assert ([asked.cap for asked in server.asked], result.accuracy) == ([90, 10], 1)
    assert "so far" in server.asked[1].prompt


def test_a_template_must_hold_its_fields():
    with pytest.raises(thinkroom.InputError, match=r"no \{peers\}"):
        thinkroom.run(sums(1), str, strategy="debate", templates={"debate": "{question}"})


def test_a_model_named_twice_gives_two_samples(server):
    result = thinkroom.run(sums(1), ["openai/a", "openai/a", "openai/b"], strategy="debate", base_url=server.url)
    assert [call.sample for call in result.answers[0].calls[:3]] == [0, 1, 0]
