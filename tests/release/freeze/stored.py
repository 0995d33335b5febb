"""The plans and the ledger, and what the release gave when it read them back."""

import gzip
from pathlib import Path
from unittest.mock import patch

import msgspec

import thinkroom
from tests.release import scripted
from tests.release.freeze.commands import json_of, save, save_by_line
from tests.release.freeze.inputs import sums, with_choices
from tests.release.frozen import without
from tests.release.usage import call, command_line, uses_callables, with_callables
from tests.support.batches import BatchApi
from tests.support.data import read_rows
from tests.support.server import Raw, Server

PORT = 28417
"""Fixed, because a ledger's keys hold the endpoint. Any free port would do."""
ROOT_URL = f"http://127.0.0.1:{PORT}"
URL = f"{ROOT_URL}/v1"

ONE = {"model": ["openai/small"], "base_url": URL}
TWO = {"model": ["openai/small", "openai/large"], "base_url": URL, "prices": ["0.1/0.4", "2/8"]}
BRACES = 'Use \\frac{a}{b}, {{x}}, {other} and {"k": 1} as they are.\n{question}\nEnd with "Answer:".'
TEMPLATES = {
    "debate": "{question}\nYou: {own}\nOthers {sic}: {peers}",
    "refine": "{question}\nDrafts: {drafts}",
    "feedback": "{question}\nCheck: {draft}",
    "revise": "{question}\nDraft: {draft}\nFeedback: {feedback}",
    "finish": "{question}\nFinish: {draft}",
}
PLANS = {
    "single": ONE | {"strategies": ["single"]},
    "vote": ONE | {"strategies": ["vote:n=5,cap=100"], "prices": ["0.5/2"], "budget": "0.01usd"},
    "lead": ONE | {"strategies": ["vote:n=7,lead=2"], "budget": "4k", "tolerance": 2.0},
    "rule": ONE | {"max_calls": 9, "revisions": 0, "samples": 12, "budget": 900},
    "shortest": ONE | {"model": ["openai/terse"], "max_calls": 4, "revisions": 0, "samples": 12},
    "debate": TWO | {"strategies": ["debate:n=2,rounds=2,m=40"]},
    "refine": ONE | {"strategies": ["refine:rounds=3"]},
    "verify": TWO | {"strategies": ["verify"]},
    "cascade": TWO | {"strategies": ["cascade:n=2,last=3"]},
    "finish": ONE | {"strategies": ["vote:n=3,cap=80,finish=16"]},
    "window": ONE | {"strategies": ["debate:n=3"], "window": 700},
    "prompts": ONE | {"strategies": ["debate:n=2"], "system": "Be brief.", "prompt": BRACES, "templates": TEMPLATES},
    "choices": ONE | {"strategies": ["vote:n=3"], "grader": "choice"},
    "confirmed": ONE | {"strategies": ["vote:n=3"], "confirm": True},
    "callable": {"model": ["python:small"], "strategies": ["vote:n=3,lead=2"]},
}
STRATEGIES = {
    "single": ONE,
    "single:cap=50": ONE,
    "single:cap=80,finish=16": ONE,
    "vote": ONE,
    "vote:n=7,lead=2": ONE,
    "debate": ONE,
    "refine": ONE,
    "verify:m=40": ONE,
    "cascade": TWO,
}
CHECKS = {
    "check_steps": ONE | {"lengths": [5], "limit": 3},
    "check_referents": ONE | {"limit": 6},
    "check_retention": ONE | {"sizes": [1, 4], "limit": 4, "trees": 0},
}
FEW = {"questions": "inputs/sums.jsonl", "limit": 3}
"""Enough questions to take several paths through a strategy, and few enough for a small ledger."""


class FixedServer(Server):
    def server_bind(self):
        self.server_address = ("127.0.0.1", PORT)
        super().server_bind()


def as_callables(keywords):
    """Return the keywords with named callables in place of the provider's models."""
    models = [model.replace("openai/", "python:") for model in keywords["model"]]
    return without(keywords, "base_url") | {"model": models}


def runs():
    """Return the keywords of each run, by its name."""
    found = {}
    for name, made_with in PLANS.items():
        run = FEW | {"plan": f"plans/{name}.json"}
        if name == "choices":
            run["questions"] = "inputs/choices.jsonl"
        if name in ("rule", "lead", "cascade"):  # where these stop depends on the replies
            run["limit"] = 12
        if not uses_callables(made_with):
            found[f"plan {name}, provider"] = run
        models = {key: made_with[key] for key in ("model", "prices") if key in made_with}
        found[f"plan {name}, callable"] = run | as_callables(models)
    ties = FEW | {"plan": "plans/shortest.json", "strategy": shortest_wins(), "limit": 12}
    found["ties to the shortest, provider"] = ties
    found["ties to the shortest, callable"] = ties | {"model": ["python:terse"]}
    for strategy, models in STRATEGIES.items():
        found[f"{strategy}, provider"] = FEW | models | {"strategy": strategy}
        found[f"{strategy}, callable"] = FEW | as_callables(models) | {"strategy": strategy}
    for strategy in ("refine", "verify", "single:cap=80,finish=16"):
        found[f"{strategy}, templates"] = FEW | ONE | {"strategy": strategy, "templates": TEMPLATES}
    vote = FEW | {"strategy": "vote:n=2", "prices": ["1/5"]}
    for provider in ("anthropic", "google", "ollama"):
        found[provider] = vote | {"model": [f"{provider}/small"], "base_url": ROOT_URL}
    settings = "effort=low,temperature=0.7,top_p=0.9,seed=1,cap=200,cap_field=max_tokens"
    found["settings"] = vote | ONE | {"model": [f"openai/small,{settings}"]}
    found["thinking"] = vote | {"model": ["anthropic/small,thinking=1024"], "base_url": ROOT_URL}
    found["lost attempt"] = vote | ONE | {"system": "The first attempt is lost."}
    found["batch"] = vote | ONE | {"system": "This goes in a batch.", "batch": True}
    return found


def shortest_wins():
    """Return a candidate whose fitted table gives a tie to the shortest answer."""
    candidates = thinkroom.Plan.load("plans/shortest.json").candidates
    return next(one.strategy for one in candidates if one.rule and one.rule.shortest_wins)


def write_plans():
    Path("plans").mkdir()
    for name, keywords in PLANS.items():
        questions = sums(30, start=100)
        if name == "choices":
            questions = with_choices(questions)
        if name == "vote":  # a run on the probe's own questions is then counted as such
            questions = sums(30, start=11)
        plan = call("plan", {"questions": questions, "samples": 6, "revisions": 10, "ledger": None} | keywords)
        assert plan.recommended, name
        assert name != "rule" or plan.recommended.rule, "this plan is meant to recommend a fitted table"
        plan.save(f"plans/{name}.json")


def lose_one_attempt(server):
    def script(asked):
        server.script = scripted.serve
        return Raw(None)

    server.script = script


def answers_of(keywords):
    """Return what `Plan.answer` gives for the first questions of a run."""
    plan = thinkroom.Plan.load(keywords["plan"])
    options = with_callables(without(keywords, "plan", "questions", "limit"))
    rows = read_rows(keywords["questions"])[:2]
    answers = [plan.answer(row["question"], choices=row.get("choices", ()), **options) for row in rows]
    return msgspec.to_builtins(answers)


def replayed(keywords):
    """Return what a run gives from the ledger alone."""
    if uses_callables(keywords):
        run = call("run", keywords)
        result, rows = run.to_dict(), msgspec.to_builtins(run.answers)
    else:
        result = json_of(*command_line("run", keywords), "-o", "rows.jsonl")
        rows = read_rows("rows.jsonl")
    assert result["billed_calls"] == 0 and not result["outcomes"]["failed"], (keywords, result)
    record = {"keywords": keywords, "result": result, "rows": rows}
    if "plan" in keywords and "strategy" not in keywords:
        record["answers"] = answers_of(keywords)
    return record


def write_exports():
    Path("exports").mkdir()
    ledger = ("ledger", "--ledger", "ledger.db")
    save("exports/totals.json", json_of(*ledger, "--calls", "calls.jsonl"))
    Path("exports/calls.jsonl.gz").write_bytes(gzip.compress(Path("calls.jsonl").read_bytes(), mtime=0))
    json_of(*ledger, "-m", "anthropic/small,base_url=" + ROOT_URL, "--calls", "exports/calls-anthropic.csv")
    json_of(*ledger, "-m", "openai/small,base_url=" + URL, "--samples", "exports/samples-provider.jsonl")
    json_of(*ledger, "-m", "python:small", "--samples", "exports/samples-callable.jsonl")


def write():
    ledger = {"ledger": "ledger.db"}
    checks = {function: keywords | ledger for function, keywords in CHECKS.items()}
    with FixedServer() as server, patch("thinkroom.calls.batch.FIRST_POLL", 0.01):
        server.script = scripted.serve
        BatchApi(server)
        write_plans()
        all_runs = {name: keywords | ledger for name, keywords in runs().items()}
        for function, keywords in checks.items():
            call(function, keywords)
        for name, keywords in all_runs.items():
            if name == "lost attempt":
                lose_one_attempt(server)
            call("run", keywords)
        totals = thinkroom.ledger("ledger.db")
        save_by_line("runs.json", {name: replayed(keywords) for name, keywords in all_runs.items()})
        results = {name: {"keywords": given, "result": call(name, given).to_dict()} for name, given in checks.items()}
        save_by_line("checks.json", results)
        assert thinkroom.ledger("ledger.db") == totals, "reading back made a new call"
        server.shutdown()
    write_exports()
    assert not Path("ledger.db-wal").exists(), "the ledger is not whole in its one file"
