import json

import pytest

import thinkroom
from tests.support.data import bank, solution, sums, write_rows

GOOD, POOR = (8, 2), (4, 4)


def test_a_clear_winner_stops_early_and_beaten_arms_drop_out():
    result = thinkroom.compare([bank(2000, 1, 1, (1, 6)), bank(2000, 1, 2, GOOD), bank(2000, 1, 3, (13, 7))])
    assert (result.verdict, result.winner, result.ended, result.pair) == ("better", 1, "winner", (1, 2))
    assert result.arms[0].questions < result.arms[2].questions == result.questions_used < 600
    assert result.e_value >= result.threshold == pytest.approx(60)
    assert 0 < result.interval[0] < 0.15 < result.interval[1]
    assert result.saved_tokens == pytest.approx(sum((2000 - arm.questions) * arm.tokens for arm in result.arms))


def test_equal_arms_are_equivalent_within_a_wide_margin_and_undecided_within_a_narrow_one():
    files = [bank(1500, 1, 1, GOOD), bank(1500, 1, 2, GOOD)]
    wide, narrow = thinkroom.compare(files, margin=12), thinkroom.compare(files, margin=1, limit=300)
    assert (wide.verdict, wide.winner, wide.ended) == ("equivalent", None, "equivalence")
    assert (narrow.verdict, narrow.ended, narrow.questions_used) == ("undecided", "questions", 300)
    assert narrow.more_questions > 300


def test_a_comparison_stopped_by_spend_goes_on_where_it_was(server):
    server.script = lambda a: (
        f"Answer: {solution(a.prompt) * (a.body['model'] == 'good' or solution(a.prompt) % 4 > 0)}"
    )
    arms, options = ["openai/poor,cap=10", "openai/good,cap=10"], {"base_url": server.url, "concurrency": 4}
    stopped = thinkroom.compare(sums(300), arms, spend=900, **options)
    assert (stopped.verdict, stopped.ended, bool(stopped.stopped)) == ("undecided", "spend", True)
    resumed = thinkroom.compare(sums(300), arms, **options)
    assert (resumed.winner, len(server.asked)) == (1, 2 * resumed.questions_used)
    assert resumed.history == thinkroom.compare(sums(300), arms, ledger=None, **options).history


def test_repeats_of_a_question_are_not_new_questions():
    def right(prompt):
        return solution(prompt)

    copies = [{**row, "id": f"{row['id']}-{copy}"} for row in sums(3) for copy in range(40)]
    result = thinkroom.compare(copies, [right, lambda prompt: "0"], samples=2)
    assert (result.verdict, result.questions_used) == ("undecided", 3)


def test_repeated_runs_take_disjoint_samples():
    rows = [{"gold": "1", "answers": ["1", "1", "1", "2", "2", "2"]}] * 5
    assert [arm.accuracy for arm in thinkroom.compare(rows, strategies=["single", "vote:n=3"], samples=2).arms] == [
        1,
        0.5,
    ]


def test_prompts_are_arms():
    result = thinkroom.compare(
        sums(40), lambda p: solution(p) * ("please" in p), prompts=["{question}", "{question} please"]
    )
    assert (result.winner, result.arms[1].name) == (1, "single prompt 2")


def test_unequal_spend_is_warned_of_and_can_be_controlled():
    files = [bank(300, 12, 1, POOR, lure=0, length=20), bank(300, 12, 2, (6, 4), length=140)]
    assert "--control" in thinkroom.compare(files).warnings[0]
    result = thinkroom.compare(files, control=True)
    assert result.winner == 2
    assert result.arms[2].tokens == pytest.approx(result.arms[1].tokens, rel=0.35)


def test_plans_and_files_of_answers_are_arms(cli):
    file = write_rows("bank.jsonl", bank(400, 9, lure=0))
    cli("plan", file, "--max-calls", 9, "-o", "plan.json")
    assert json.loads(cli("compare", file, "--plan", "plan.json", "--strategy", "single", "--json")[1])["winner"] == 0
    for name, strategy in (("a.jsonl", "single"), ("b.jsonl", "vote:n=9")):
        cli("run", file, "--strategy", strategy, "-o", name)
    code, out, err = cli("compare", "a.jsonl", "b.jsonl")
    assert (code, out.startswith("b.jsonl is better"), "usually takes about" in err) == (0, True, True)


@pytest.mark.parametrize(
    ("old", "new", "flags", "code"),
    [(GOOD, POOR, "--gate", 1), (POOR, GOOD, "--gate", 0), (GOOD, GOOD, "--gate", 0), (GOOD, GOOD, "--strict", 1)],
)
def test_the_gate(cli, old, new, flags, code):
    files = write_rows("old.jsonl", bank(200, 1, 1, old)), write_rows("new.jsonl", bank(200, 1, 2, new))
    assert cli("compare", *files, "--margin", 2, flags)[0] == code


def test_confirming_a_plan_uses_only_new_questions(cli):
    plan = thinkroom.plan(bank(500, 9, lure=0), confirm=True)
    assert (plan.questions, plan.confirmation.verdict) == (200, "better")
    assert plan.confirmation.gain_interval[0] < plan.recommended.gain < plan.confirmation.gain_interval[1]
    assert "On " in cli("plan", write_rows("b.jsonl", bank(100, 5)), "--confirm")[1]
    with pytest.raises(thinkroom.InputError, match="does not use"):
        thinkroom.plan(bank(50, 4), confirm=True, limit=50)
