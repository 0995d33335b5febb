"""Uses of the released API and command line. Each is a function's name with its arguments by keyword."""

import json

import thinkroom
from tests.release.scripted import NamedModel

CALLABLE = "python:"
"""A model that begins with this stands for a named callable."""
_PATH_ARGUMENTS = ("questions", "paths")
_FLAGS = {
    "columns": "--column",
    "efforts": "--effort",
    "expressions": "--expression",
    "lengths": "--length",
    "measured": "--from",
    "path": "--ledger",
    "plans": "--plan",
    "prices": "--price",
    "prompts": "--prompt",
    "sizes": "--size",
    "strategies": "--strategy",
    "systems": "--system",
    "templates": "--template",
    "variants": "--variant",
}
"""The keywords whose flag has another name."""


def uses_callables(keywords):
    return any(model.startswith(CALLABLE) for model in keywords.get("model", ()))


def with_callables(keywords):
    """Return the keywords with a callable in place of each `python:NAME`."""
    if not uses_callables(keywords):
        return keywords
    return keywords | {"model": [NamedModel(model.removeprefix(CALLABLE)) for model in keywords["model"]]}


def call(function, keywords):
    return getattr(thinkroom, function)(**with_callables(keywords))


def command_line(function, keywords):
    """Return the command's arguments that mean the same as the function's keywords."""
    words = function.split("_")
    for keyword, value in keywords.items():
        flag = _FLAGS.get(keyword, "--" + keyword.replace("_", "-"))
        if keyword in _PATH_ARGUMENTS:
            words.append(value)
        elif value is True:
            words.append(flag)
        else:
            for text in _flag_values(keyword, value):
                words += [flag, text]
    return words


def _flag_values(keyword, value):
    if keyword == "shape":
        return [json.dumps(value)]
    if isinstance(value, dict):
        return [f"{name}={text}" for name, text in value.items()]
    if isinstance(value, list):
        return [str(item) for item in value]
    return [str(value)]


def examples(url):
    """Return, for each command, keywords that between them use every flag and fill every key of its result.

    They read the files of `inputs/`, and call the scripted models at `url`.
    """
    one = {"model": ["openai/small"], "base_url": url}
    two = {"model": ["openai/small", "openai/large"], "base_url": url}
    dry = one | {
        "concurrency": 2,
        "limit": 12,
        "spend": "5usd",
        "dry_run": True,
        "batch": True,
        "seed": 3,
        "ledger": "other.db",
        "window": "8k",
        "prices": ["0.5/2"],
    }
    task = {
        "questions": "inputs/renamed.jsonl",
        "columns": {"question": "wording", "answer": "truth"},
        "system": "Be brief.",
        "prompt": "Solve: {question}",
        "grader": "number",
        "templates": {"debate": "{question} Others said: {peers}"},
    }
    sums = {"questions": "inputs/sums.jsonl"}
    probe = {"samples": 3, "cap": 500, "revisions": 4, "max_calls": 6, "tolerance": 1.0, "budget": "4k"}
    retention = {"keep": 0.9, "crowding": 0.3, "plateau": 2, "alignment": 0.95}
    costs = {"cost_exponent": 1.4, "result_size": 900, "delegation_size": 1500}
    return {
        "plan": [
            one | sums | probe | {"limit": 5, "window": "2k", "confirm": True},
            dry | task | {"strategies": ["single", "vote:n=3"]},
        ],
        "run": [
            one | sums | {"plan": "plans/rule.json"},
            one | sums | {"plan": "plans/vote.json"},
            dry | task | {"strategy": "vote:n=3"},
        ],
        "compare": [
            two | sums | {"alpha": 0.1, "margin": 5.0, "samples": 2, "gate": True},
            dry | task | {"strategies": ["single", "debate:n=2"], "control": True},
            dry | sums | {"plans": ["plans/single.json", "plans/vote.json"]},
            dry | sums | {"prompts": ["A: {question}", "B: {question}"], "systems": ["Be brief."]},
        ],
        "check_steps": [
            one | {"limit": 6, "lengths": [5, 15], "reliability": 0.8, "control": True, "cure": True},
            two | {"limit": 2, "lengths": [5]},
            dry | {"full": True, "export": "items.jsonl"},
        ],
        "check_referents": [
            one | {"limit": 12, "judge": "openai/large", "auditor": "openai/small", "required": 0.8, "alpha": 0.1},
            two | {"limit": 6, "variants": ["primary"], "expressions": ["previous"], "full": True},
            dry | {"efforts": ["low", "high"], "scenarios": "inputs/scenarios.jsonl", "export": "items.jsonl"},
        ],
        "check_retention": [
            one | {"limit": 24, "sizes": [1, 2, 4, 8], "words": 80, "trees": 1},
            two | {"limit": 2, "sizes": [2]},
            dry | {"export": "items.jsonl"},
        ],
        "lint": [{"paths": "inputs/prompt.txt"}],
        "audit": [{"paths": "inputs/session.jsonl", "handoffs": "inputs/handoffs.jsonl", "quote": True}],
        "tree": [
            {"findings": 20, "measured": ["inputs/audit.json", "inputs/retention.json"], "shape": [4, [2, 3]]},
            {"findings": 20, "error_rate": 0.01, "damage": 0.5} | retention | costs,
        ],
        "ledger": [{"path": "ledger.db", "model": "python:small", "calls": "calls.jsonl", "samples": "samples.jsonl"}],
    }


def written_files(function, keywords):
    """Return the files of rows that an example's command writes, by the flag that names each."""
    if function == "run":
        return {} if keywords.get("dry_run") else {"-o": "rows.jsonl"}
    if function == "ledger":
        return {"--calls": keywords["calls"], "--samples": keywords["samples"]}
    return {"--export": keywords["export"]} if "export" in keywords else {}


def returned_objects():
    """Return what each public function gives whose result is an object, though not a command's result."""
    theory, evidence = thinkroom.theory, thinkroom.evidence
    agent = theory.Agent(theory.GainCurve(0.87, 256, 6.9), 0.3, 0.4)
    window = theory.Window(4096, 200)
    caps, accuracy = [32, 64, 128, 256, 512, 1024], [0.02, 0.1, 0.35, 0.7, 0.82, 0.85]
    good, bad = [1, 1, 1, 0], [0, 0, 1, 0]
    return {
        "should_delegate": thinkroom.should_delegate(load=50, remaining=400, measured=None),
        "theory.Agent": agent,
        "theory.Window": window,
        "theory.fit_gain_curve": theory.fit_gain_curve(caps, accuracy),
        "theory.rank_gain_curves": theory.rank_gain_curves(caps, accuracy)[0],
        "theory.forecast_group": theory.forecast_group(agent, window, 3),
        "theory.best_group_for_budget": theory.best_group_for_budget(agent, window, 5000),
        "theory.best_team": theory.best_team([agent, agent], window, 0.2),
        "evidence.Difference": evidence.Difference(),
        "evidence.against_chance": evidence.against_chance([(8, 10)]),
        "evidence.effort_declines": evidence.effort_declines([good, bad])[0],
    }
