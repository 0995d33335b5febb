import json
import math
import random
import re
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import thinkroom
from tests.support.data import read_rows
from thinkroom.checks.steps.bands import by_length_and_trait
from thinkroom.checks.steps.command import grid_of
from thinkroom.checks.steps.degradation import degradation
from thinkroom.checks.steps.generate import DATA_SETS, generate
from thinkroom.checks.steps.judge import judge_reply
from thinkroom.checks.steps.measures import by_position
from thinkroom.checks.steps.options import StepsOptions
from thinkroom.checks.steps.page import page
from thinkroom.core.call import Reply, Usage

SIGNS = {"+": Fraction.__add__, "-": Fraction.__sub__, "*": Fraction.__mul__, "/": Fraction.__truediv__}
STYLES = {
    "plain": "S{target} = {left} {sign} {right} = {value}",
    "values": "S{target} = {value}",
    "markdown": "**Step {number}:** `S{target} = S{previous} {sign} {operand}`\n"
    "- S{target} = {left} {sign} ({right}) = **{value}**\n",
    "latex": "\\[ S_{{{target}}} = {left} {latex} \\left({right}\\right) \\approx {value} \\]",
    "answer each step": "Step {number}: S{target} = {left} {sign} {right}\nAnswer: {value}\n",
    "labelled": "Step {number}: S{target} = S{previous} {sign} {operand}\n"
    "Numbers: {left} {sign} {right}\nResult: {value}\n",
    "prose": "In step {number} we work out {left} {word} {right}, which gives {value}.",
}
WRONG_SIGNS = {"+": "*", "*": "+", "-": "+", "/": "-"}
LATEX_SIGNS = {"+": "+", "-": "-", "*": r"\times", "/": r"\div"}
SIGNS_IN_WORDS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}


def rounded(value):
    """Round to three decimals, with halves away from zero."""
    size = Fraction(math.floor(abs(value) * 1000 + Fraction(1, 2)), 1000)
    return size if value > 0 else -size


def execute(prompt, style="plain", fault=None, fault_step=0):
    """Reply to a procedure, with a fault at one step if asked.

    It shares no code with the generator: it reads the prompt and works in fractions.
    """
    values = {int(name): Fraction(value) for name, value in re.findall(r"^S(\d+) = (\S+)$", prompt, re.M)}
    last = int(re.search(r"value of S(\d+)", prompt)[1])
    lines = []
    for number, target, previous, sign, operand in re.findall(r"Step (\d+): S(\d+) = S(\d+) (.) (\S+)", prompt):
        fault_here = fault if int(number) == fault_step else None
        if fault_here in ("cut_off", "stopped_early"):
            return "\n".join(lines)
        left = values[int(previous)]
        right = values[int(operand[1:])] if operand.startswith("S") else Fraction(operand.strip("()"))
        if fault_here == "wrong_reference":
            right = values[1]
        if fault_here == "wrong_operation":
            sign = WRONG_SIGNS[sign]
        result = left if sign == "/" and right == 0 else SIGNS[sign](left, right)
        if fault_here == "arithmetic_slip":
            result += Fraction(37, 10)
        values[int(target)] = rounded(result)
        if fault_here != "skipped_step":
            line = STYLES[style].format(
                number=number,
                target=target,
                previous=previous,
                operand=operand,
                sign=sign,
                latex=LATEX_SIGNS[sign],
                word=SIGNS_IN_WORDS[sign],
                left=f"{float(left):.3f}",
                right=f"{float(right):.3f}",
                value=f"{float(values[int(target)]):.3f}",
            )
            lines.append(line)
        if int(target) == last:
            break
    return "\n".join([*lines, f"Answer: {float(values[last]):.3f}"])


def with_tokens(text):
    return {"text": text, "input_tokens": 50, "output_tokens": len(text) // 3}


def test_the_full_grid_is_the_papers():
    grid = grid_of(StepsOptions(full=True))
    assert (len(DATA_SETS), len(set(grid)), {length for length, _ in grid}) == (55, 55_000, set(range(5, 96, 10)))
    made = [generate(5, number, 0) for number in range(110)]
    assert set(Counter((p.range, p.type, p.operation, p.lookback) for p in made).values()) == {2}


def test_values_stay_in_bounds_and_few_answers_can_be_guessed():
    made = [generate(length, number, 3) for length in (5, 45, 95) for number in range(165)]
    assert all(0 < abs(value) <= 10_000 for p in made for value in p.values.values())
    assert all(
        step.source is None or 1 <= step.target - 1 - step.source <= p.lookback for p in made for step in p.steps
    )
    assert 0 < sum(bool(p.flags) for p in made) < 0.25 * len(made)
    assert generate(15, 1, 0) == generate(15, 1, 0) != generate(15, 1, 1)


@pytest.mark.parametrize("style", STYLES)
def test_a_perfect_executor_scores_100(style):
    result = thinkroom.check_steps(
        lambda prompt: execute(prompt, style), lengths=[5, 95], limit=110 if style == "plain" else 50
    )
    assert (result.first_answer_accuracy, result.coverage, result.horizon, result.first_faults) == (1, 1, 95, [])
    shares = {name for name, share in result.overall.shares.items() if share.value}
    assert shares == {"first_answer_accuracy", "any_answer_accuracy", "coverage", "exact_execution"}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "fault", ["arithmetic_slip", "wrong_reference", "wrong_operation", "skipped_step", "stopped_early", "cut_off"]
)
def test_planted_faults_are_located_and_named(style, fault):
    found = []
    for number in range(55):
        made = generate(25, number, 1)
        step = 10 + number % 10
        text = execute(made.prompt, style, fault, step)
        if execute(made.prompt, "values", fault, step) != execute(made.prompt, "values"):  # else it changed no value
            judged = judge_reply(made, Reply(text, "length" if fault == "cut_off" else "stop"))
            found.append((judged.fault, judged.fault_step) == (fault, step))
    # With bare values, two faults can give one number.
    assert sum(found) >= len(found) * (0.9 if style == "values" else 1) > 40


def test_early_answers_corrections_and_invented_steps():
    made = generate(5, 0, 0)
    right = execute(made.prompt)
    early = judge_reply(made, Reply(f"Answer: 123456\n{right}"))
    assert (early.outcome, early.any_right, early.premature, early.self_corrected) == ("wrong", True, True, True)
    assert early.answer_position == 0
    assert judge_reply(made, Reply(f"{right}\nS8 = 1 + 1 = 2")).execution == "over"
    assert judge_reply(made, Reply("I cannot.")).execution == "unreadable"
    assert judge_reply(made, Reply(made.prompt)).outcome == "unparsed"


@given(
    st.lists(
        st.sampled_from(["S3", "S4", "Step 1", "=", " ", "\n", "/", "0", "9" * 25, ".", "Answer:", "-", "\\frac{"])
    )
)
def test_any_reply_is_judged(parts):
    assert judge_reply(generate(5, 0, 0), Reply("".join(parts))).length == 5


def test_the_horizon_of_a_cliff():
    result = thinkroom.check_steps(lambda p: execute(p) if "Step 31" not in p else "Answer: 0")
    assert 26 <= result.horizon <= 31


def test_the_horizon_of_steady_slips_and_a_control_and_a_cure():
    def tiring(prompt):
        """Slips on 1% of its first ten steps in a call, and on 10% of the later ones."""
        rng = random.Random(prompt)
        step = next((n for n in range(1, 96) if rng.random() < (0.01 if n <= 10 else 0.1)), 0)
        return with_tokens(execute(prompt, fault="arithmetic_slip", fault_step=step))

    result = thinkroom.check_steps(tiring, control=True, cure=True)
    assert 5 <= result.horizon <= 12
    assert result.control.few_steps_long_prompt.value > 0.8 > 0.5 > result.control.all_steps.value
    assert result.cure.in_pieces.value > result.cure.one_call.value + 0.2
    assert result.cure.in_pieces_tokens > result.cure.one_call_tokens


def test_the_control_and_the_cure_show_lost_calls_apart():
    def brief(prompt):
        return execute(prompt) if "Step 9" not in prompt else {"text": "Step", "finish_reason": "length"}

    options = {"lengths": [3], "limit": 6, "control": True, "cure": True}
    warnings = " ".join(thinkroom.check_steps(brief, **options).warnings)
    assert "control of python:brief, 60 calls were cut off and 0 failed" in warnings
    assert "cure of python:brief, 30 calls were cut off and 0 failed" in warnings
    assert "cut off" not in " ".join(thinkroom.check_steps(execute, **options).warnings)


def test_exported_items_run_and_several_models_are_listed(cli, server):
    assert cli("check", "steps", "--export", "items.jsonl", "--limit", 30)[0] == 0
    assert {"question", "answer", "steps", "lookback"} <= set(read_rows("items.jsonl")[0])
    assert thinkroom.run("items.jsonl", execute, strategy="single").accuracy == 1
    server.script = lambda asked: execute(asked.prompt) if asked.body["model"] == "good" else "No."
    args = ["check", "steps", "-m", "openai/good", "-m", "openai/bad", "--base-url", server.url, "--limit", 20]
    assert [(m["coverage"], m["horizon"] > 0) for m in json.loads(cli(*args, "--json")[1])["models"]] == [
        (1, True),
        (0, False),
    ]
    assert "does not finish even one step" in cli(*args)[1]


def test_the_control_and_the_cure_from_the_command_line(cli, server):
    server.script = lambda asked: execute(asked.prompt)
    args = ["-m", "openai/m", "--base-url", server.url, "--length", 3, "--limit", 6, "--control", "--cure"]
    code, out, _ = cli("check", "steps", *args)
    assert code == 0
    assert "Control: 5 steps get 100.0%" in out
    assert "in pieces of 1, 100.0%" in " ".join(out.split())


def judged_replies(lengths, count, is_right):
    """Return judged replies of 10 tokens a step, which are right where `is_right` says so of the procedure."""
    replies = []
    for made in (generate(length, number, 0) for length in lengths for number in range(count)):
        text = f"Answer: {made.answer if is_right(made) else 123456}"
        replies.append(judge_reply(made, Reply(text, usage=Usage(1, 10 * len(made.steps)))))
    return replies


def test_a_weakness_in_one_operation_shows_there_and_not_as_one_of_lookback():
    replies = judged_replies([2, 6], 55, lambda made: made.operation != "division" or len(made.steps) == 2)
    crossed = by_length_and_trait(replies)
    cells = {name: [(b.low, b.items, b.accuracy.value) for b in bands] for name, bands in crossed["operation"].items()}
    assert (cells["division"], cells["mixed"]) == ([(2, 5, 1), (6, 5, 0)], [(2, 35, 1), (6, 35, 1)])
    assert [band.accuracy.value for band in crossed["range"]["0-1"]] == [1, 10 / 11]
    assert [band.output_tokens for band in crossed["type"]["integer"]] == [20, 60]
    losses = degradation(replies)
    assert [group.loss for group in losses["length"]] == [0, pytest.approx(5 / 55)]
    assert [group.loss for group in losses["lookback"]] == [0] * 7


def test_a_loss_is_relative_and_is_unknown_without_a_baseline():
    def loss(right_by_length):
        replies = judged_replies([1, 2], 10, lambda made: int(made.id[2:]) < right_by_length[len(made.steps)])
        return degradation(replies)["length"][1].loss

    assert (loss({1: 8, 2: 2}), loss({1: 2, 2: 4}), loss({1: 0, 2: 4})) == (0.75, -1, None)


def test_many_lengths_are_pooled_and_no_item_is_lost():
    replies = judged_replies(range(1, 13), 3, lambda made: True)
    assert [(group.low, group.high) for group in degradation(replies)["length"]] == [(1, 3), (4, 6), (7, 9), (10, 12)]
    for groups in by_length_and_trait(replies).values():
        assert sum(band.items for bands in groups.values() for band in bands) == 36


def test_positions_count_only_the_replies_that_answer():
    made = generate(25, 0, 0)
    right = execute(made.prompt)
    replies = [Reply(right), Reply(right), Reply(f"Answer: 123456\n{right}"), Reply(right, "length"), Reply("No.")]
    parts = by_position([judge_reply(made, reply) for reply in replies])
    assert [(part.start, part.replies, part.right) for part in parts if part.replies] == [(0, 1, 0), (0.9, 2, 2)]


def test_lost_replies_are_shown_apart_and_unreported_tokens_are_unknown():
    def brief(prompt):
        return execute(prompt) if "Step 9" not in prompt else {"text": "Step", "finish_reason": "length"}

    result = thinkroom.check_steps(brief, lengths=[3, 9], limit=20)
    short, long = result.to_dict()["by_length_and"]["type"]["float"]
    assert (short["no_answer"], long["cut_off"], short["output_tokens"]) == (0, long["items"], None)
    [line] = page(result).lines
    assert "from 100.0% at length 3 to 0.0% at length 9" in line and "Of the 10 longest, 10 got no answer." in line
