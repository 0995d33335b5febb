import asyncio

import pytest

import thinkroom
from tests.support.data import solution, sums


def test_sync_async_and_detailed_callables():
    async def later(prompt):
        return solution(prompt)

    def detailed(messages, cap, sample):
        return {"text": f"Answer: {solution(messages[-1]['content'])}", "input_tokens": cap, "output_tokens": sample}

    assert thinkroom.run(sums(3), later, strategy="single").accuracy == 1
    result = thinkroom.run(sums(3), detailed, strategy="vote:n=3,cap=10")
    assert (result.accuracy, result.tokens) == (1, 33)


def test_callables_share_stored_replies_only_with_themselves():
    def saying(settings):
        return lambda prompt: settings["reply"]

    results = [thinkroom.run(sums(1), saying({"reply": reply}), strategy="single") for reply in "121"]
    assert [(result.accuracy, result.billed_calls) for result in results] == [(1, 1), (0, 1), (1, 0)]


def test_an_exception_fails_its_question_alone():
    def fragile(prompt):
        return str(solution(prompt) + 0 // (solution(prompt) - 2))

    result = thinkroom.run(sums(4), fragile, strategy="single")
    assert (result.accuracy, result.outcomes.failed) == (0.75, 1)
    assert "ZeroDivisionError" in result.warnings[0]


def test_a_callable_that_always_fails_stops_the_command():
    with pytest.raises(thinkroom.ThinkroomError, match=r"failed in a row.*KeyError"):
        thinkroom.run(sums(500), lambda prompt: {}[prompt], strategy="single")


def test_the_blocking_api_works_inside_an_event_loop():
    async def notebook():
        return thinkroom.run(sums(2), solution, strategy="single"), await thinkroom.arun(
            sums(2), solution, strategy="single"
        )

    assert [result.accuracy for result in asyncio.run(notebook())] == [1, 1]
