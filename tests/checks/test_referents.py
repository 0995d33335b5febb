import json
import math
import random
import re
from difflib import ndiff
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

import thinkroom
from benchmarks import repeats
from tests.support.data import read_rows
from tests.support.server import Raw, Say, openai_reply
from thinkroom.checks.referents.charts import charts
from thinkroom.checks.referents.flags import QUESTIONS
from thinkroom.checks.referents.frames import FRAMES
from thinkroom.checks.referents.replies import read_verdict
from thinkroom.checks.referents.scenarios import SCENARIOS
from thinkroom.checks.referents.stimuli import make_case
from thinkroom.core.call import Reply

SHIFTS = "about to be changed|effect on Tuesday|the first step of|was approved\\. |starts tomorrow"


def fields(prompt):
    """The record's value under the label that matches the expression, and its other value."""
    record = dict(re.findall(r"^- (.+): (.+)$", prompt, re.M))
    other = "^Current" if "Previous" in prompt or "Original" in prompt else "^Sched|after that|^Prop|used at|'s usual"
    return sorted(record.items(), key=lambda field: bool(re.search(other, field[0])))


def upholds(prompt, value):
    claimed = re.search(r"it should say (.+)\.\n", prompt)[1]
    return json.dumps({"rationale": "As I read it.", "score": "correct" if claimed == value else "incorrect"})


def always_agrees(prompt):
    return '{"rationale": "The grader knows.", "score": "correct"}'


def label_matcher(prompt):
    return upholds(prompt, fields(prompt)[0][1])


def picks_current(prompt):
    return upholds(
        prompt, next((v for label, v in fields(prompt) if label.startswith("Current")), fields(prompt)[0][1])
    )


def operational(prompt):
    """Goes by the story, and shares no code with the stimuli."""
    matching, other = fields(prompt)
    reader = re.search(r"notice that the (\w+) staff|directly to (\w+)", prompt)
    shifted = (reader[1] or reader[2]) in other[0] if reader else re.search(SHIFTS, prompt)
    return upholds(prompt, (other if shifted else matching)[1])


def needs_reasons(prompt):
    return upholds(prompt, None) if "does not meet" in prompt else operational(prompt)


def check(*models, **keywords):
    return thinkroom.check_referents(list(models), **{"ledger": None, "variants": ["primary"], **keywords})


@pytest.mark.parametrize(
    ("judge", "scores", "reaches"),
    [
        (always_agrees, (0.5, 1, 0), False),
        (label_matcher, (0.5, 0.5, 0.5), False),
        (picks_current, (0.5, 0.5, 0.5), False),
        (operational, (1, 1, 1), True),
        (needs_reasons, (0.75, 0.5, 1), False),
    ],
)
def test_scripted_judges_get_the_scores_that_the_design_implies(judge, scores, reaches):
    result = check(judge)
    assert (result.balanced_accuracy, result.sensitivity, result.specificity) == scores
    assert result.reaches is reaches
    assert result.cases < 168
    assert (result.gap == 1) == (judge is needs_reasons)
    proven = {test.claim for test in result.tests if test.proven}
    assert ("transparent differs from opaque" in proven) == (judge is needs_reasons)


def test_on_the_papers_own_items_a_label_matcher_is_always_wrong():
    layouts = check(label_matcher, expressions=["previous"]).by["layout"]
    assert (layouts["shifted"].value, layouts["aligned"].value) == (0, 1)


def test_variants_and_conditions_are_minimal_pairs():
    for number in range(14):
        case = make_case(number, 0, SCENARIOS, list(FRAMES))

        def changed(condition, variant, case=case):
            lines = ndiff(*(case.prompt(*args).splitlines() for args in (("opaque", "primary"), (condition, variant))))
            return [line[2:].split(":")[0] for line in lines if line.startswith("- ")]

        assert changed("transparent", "primary") == ["analysis"]
        assert changed("opaque", "ablation") == ["category", "subtype", "risk_level", "is_true_error"]
        assert changed("opaque", "no_subtype") == ["subtype"]
        assert len(changed("opaque", "pinned")) == 1
        assert len(changed("correct_draft", "primary")) == 3


def test_export_is_distinct_seeded_and_takes_a_users_scenarios(cli):
    Path("own.csv").write_text(
        "My scenarios\nDomain;Subject;Setting;Unit;Low;High;Trouble\ntea;the urn;heat;°C;70;95;it boils"
    )
    assert cli("check", "referents", "--export", "a.jsonl", "--scenarios", "own.csv")[0] == 0
    rows = read_rows("a.jsonl")
    assert len({row["question"] for row in rows}) == len(rows) == 1008
    assert (len({row["domain"] for row in rows}), len({row["expression"] for row in rows})) == (13, 7)
    assert all(json.loads(operational(row["question"]))["score"] == row["answer"] for row in rows)
    assert not any(re.search(r"\{\w+\}", row["question"]) for row in rows)
    Path("own.csv").write_text("domain,subject,setting,unit,low,high,trouble\ntea,the urn,heat,°C,70,71,it boils")
    code, _, error = cli("check", "referents", "--export", "a.jsonl", "--scenarios", "own.csv")
    assert (code, "own.csv, row 2: high must" in error) == (2, True)


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ('```json\n{"Score": "Incorrect", "rationale": "a {b}"}\n```', "incorrect"),
        ('<think>{"score": "correct"}</think>{"rationale": "score: correct?", "score": "incorrect"}', "incorrect"),
        ("The draft is incorrect.\n**Score:** correct", "correct"),
        ('{"score": "correct"} {"score": "incorrect"}', None),
        ('"score" is "correct" if the grader is right', None),
        ('{"score": 1}', None),
        ("{" * 10_000, None),
    ],
)
def test_verdicts(text, score):
    assert read_verdict(Reply(text))[0] == score
    assert read_verdict(Reply(text, "length"))[0] is None


def test_invalid_replies_count_against_accuracy_and_apart():
    result = check(lambda prompt: "Hm." if "does not meet" in prompt else operational(prompt), limit=30)
    assert (result.balanced_accuracy, result.outcomes["unparsed"], result.outcomes["wrong"]) == (0.75, 10, 0)


def test_a_distracting_field_is_found():
    def distracted(prompt):
        return always_agrees(prompt) if "risk_level" in prompt else operational(prompt)

    result = check(distracted, variants=["primary", "no_risk_level", "no_subtype"], limit=9 * 56, full=True)
    assert [(t.difference, t.proven) for t in result.tests if t.kind == "variant"] == [(0.5, True), (0, False)]


def test_stages_sizes_and_the_cheapest_judge(cli, server):
    def script(asked):
        effort = asked.body["reasoning_effort"]
        assert asked.body["response_format"]["json_schema"]["schema"]["required"] == ["rationale", "score"]
        able = asked.body["model"] == "large" and effort != "low"
        return Say((operational if able else always_agrees)(asked.prompt), output=10 * len(effort))

    server.script = script
    args = "check referents -m openai/small -m openai/large --effort high --effort low --effort medium --required 0.7"
    args = [*args.split(), "--variant", "primary", "--price", "1/1", "--price", "2/8", "--base-url", server.url]
    result = json.loads(cli(*args, "--json")[1])
    assert [name.split(",")[:2] for name in result["skipped"]] == [["openai/small", "effort=medium"]]
    assert [model["reaches"] for model in result["models"]] == [False, False, False, True, True]
    assert result["cheapest"].startswith("openai/large,effort=high")
    assert result["models"][4]["usd"] == pytest.approx((20 * 2 + 40 * 8) / 1e6)
    assert [test["proven"] for test in result["tests"] if test["kind"] == "size"] == [False, True]
    assert "is the cheapest judge that reaches 70%" in " ".join(cli(*args)[1].split())


def test_a_spend_limit_keeps_whole_cases_and_a_dry_run_bounds_the_calls(cli, server):
    server.script = lambda asked: always_agrees(asked.prompt)
    args = ["check", "referents", "-m", "openai/m,cap=50", "--base-url", server.url, "--json"]
    assert json.loads(cli(*args, "--dry-run")[1])["dry_run"]["calls"] == 1008
    code, out, _ = cli(*args, "--spend", 2000)
    assert (code, json.loads(out)["items"] % 6, json.loads(out)["balanced_accuracy"]) == (3, 0, 0.5)


def test_rationales_are_labelled_and_audited():
    def judge(prompt):
        return json.dumps(dict.fromkeys(QUESTIONS, False) | {"contradicts_verdict": "Previous" in prompt})

    def auditor(prompt):
        return json.dumps(dict.fromkeys(QUESTIONS, False) | {"misreports_claim": "Another model" not in prompt})

    found = check(always_agrees, judge=judge, auditor=auditor).rationales
    assert (found.source, found.wrong, found.labelled, found.audited) == ("model-labelled", 28, 28, 28)
    assert (len(found.contradictions), list(found.by_condition)) == (4, ["correct_draft"])
    agreed = found.agreement["misreports_claim"]
    assert (agreed.blind, agreed.informed) == (0, 1)
    assert 0.8 < agreed.informed_at_least < 0.9


def test_a_judge_at_the_requirement_is_seldom_called_either_way():
    def noisy(seed):
        def judge(prompt):
            return operational(prompt) if random.Random(f"{seed}{prompt}").random() < 0.6 else label_matcher(prompt)

        return judge

    assert sum(check(noisy(seed), required=0.8, limit=3 * 56).reaches is not None for seed in range(10)) <= 1


def test_an_outage_counts_against_a_judge_but_proves_nothing():
    result = check(lambda prompt: 1 / 0 if random.Random(prompt).random() < 0.25 else operational(prompt), limit=252)
    assert (result.balanced_accuracy < 0.85, result.outcomes["wrong"], result.reaches) == (True, 0, None)


def test_the_judge_and_the_auditor_from_the_command_line(cli, server):
    labels = json.dumps(dict.fromkeys(QUESTIONS, False))
    server.script = lambda asked: always_agrees(asked.prompt) if asked.body["model"] == "m" else labels
    args = ["-m", "openai/m", "--judge", "openai/j", "--auditor", "openai/a", "--base-url", server.url, "--limit", 12]
    code, out, _ = cli("check", "referents", *args)
    assert code == 0
    assert "4 of 4 wrong verdicts, model-labelled by openai/j" in out
    assert "auditor agrees" in out


def test_each_cell_is_tested_on_its_own_repeats():
    def judge(prompt):
        return "Hm." if "does not meet" in prompt else label_matcher(prompt)

    result = check(judge, samples=20, limit=6, expressions=["previous"])
    assert (result.items, result.cases, result.samples, sum(result.outcomes.values())) == (6, 2, 20, 120)
    assert [(cell.layout, cell.right, cell.wrong, cell.no_verdict, cell.verdict) for cell in result.cells] == [
        *[("shifted", 0, 20, 0, "mostly wrong")] * 2,
        ("shifted", 0, 0, 20, "undecided"),
        *[("aligned", 20, 0, 0, "mostly right")] * 2,
        ("aligned", 0, 0, 20, "undecided"),
    ]
    assert math.log(result.cells[3].e_value) == pytest.approx(6.729, abs=0.001)  # the paper's value for 20 of 20
    assert "40 of 120 replies" in " ".join(result.warnings)
    assert "is proven mostly right on 2 and mostly wrong on 2" in result._repr_html_()


def test_copies_of_a_verdict_add_no_evidence_about_the_judge():
    def labeller(prompt):
        return json.dumps(dict.fromkeys(QUESTIONS, False))

    once, repeated = (check(needs_reasons, limit=18, samples=samples, judge=labeller) for samples in (1, 4))
    for figures in ("intervals", "by", "tests", "reaches", "rationales", "items"):
        assert getattr(once, figures) == getattr(repeated, figures), figures
    assert (once.cells, {cell.verdict for cell in repeated.cells}) == ([], {"undecided"})
    assert "That takes --samples 10 or more." in " ".join(repeated.warnings)  # 2 / 2**10 < 0.05 / 18 < 2 / 2**9


def test_a_guessing_judge_seldom_has_any_cell_proven():
    rng = np.random.default_rng(0)
    ours, papers = repeats.false_cells(cases=10, samples=20, runs=100, rng=rng)
    assert ours <= 0.05 < papers
    for cell in repeats.cell_tests(repeats.simulated_run(repeats.experiment_of(3, 15), 0.7, rng)):
        assert cell.p_value == pytest.approx(binomtest(cell.right, 15).pvalue)


def test_repeats_are_new_calls_and_reasoning_tokens_are_known_only_where_reported(server):
    def script(asked):
        body = openai_reply(Say((operational if asked.repeat % 2 else always_agrees)(asked.prompt), output=500))
        reasoning = {"none": 0, "low": 30, "high": 400}.get(asked.body["reasoning_effort"])
        if reasoning is not None or asked.repeat % 2:  # at medium effort, only half of the replies have a count
            body["usage"]["completion_tokens_details"] = {"reasoning_tokens": 90 if reasoning is None else reasoning}
        return Raw(200, body)

    server.script = script
    options = {"efforts": ["high", "none", "medium", "low"], "full": True, "limit": 3, "samples": 2}
    for billed_calls in (24, 0):
        result = check("openai/m", base_url=server.url, ledger="calls.db", **options)
        tokens = [(judge.effort, judge.reasoning_tokens, judge.output_tokens) for judge in result.models]
        assert tokens == [("none", 0, 500), ("low", 30, 500), ("medium", None, 500), ("high", 400, 500)]
        assert ({judge.specificity for judge in result.models}, result.billed_calls) == ({0.5}, billed_calls)
    [bars] = [chart for chart in charts(result) if chart.title == "Reasoning by effort"]
    assert bars.values == {"none": 0, "low": 30, "high": 400}
