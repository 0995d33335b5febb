"""The files that the frozen commands read."""

import shutil
from pathlib import Path

from tests.support.data import ROOT, write_rows
from tests.support.logs import assistant, result, use


def sums(count, start=10):
    """Return questions with a character outside ASCII, since that reaches the ledger's keys."""
    return [
        {"id": f"q{first}", "question": f"Zoë asks: What is {first} + 7?", "answer": first + 7}
        for first in range(start, start + count)
    ]


def with_choices(rows):
    return [row | {"choices": [str(row["answer"] + error) for error in range(3)], "answer": "A"} for row in rows]


def wasteful_session():
    """Return a Claude Code log that searches, reads a result, and delegates too little work for that to pay."""
    return [
        {"type": "user", "sessionId": "s", "message": {"content": "Find the bug."}},
        assistant("search", use("search", "Grep", pattern="bug")),
        result("search", "\n".join(f"src/f{number}.py:1:bug" for number in range(30))),
        assistant("read", use("read", "Read", file_path="src/f29.py")),
        result("read", "bug"),
        assistant("task", use("task", "Task", prompt="Look at one file.")),
        result("task", "Done.", toolUseResult={"totalToolUseCount": 1}),
    ]


def write_short_sessions():
    """Write enough logs for an audit to measure a constant, so that `tree` accepts its result."""
    Path("logs").mkdir()
    for number in range(40):
        name = f"s{number}"
        rows = [assistant(name, use(name, "Bash"), sessionId=name), result(name, "x" * (900 + number), sessionId=name)]
        write_rows(f"logs/{name}.jsonl", rows)


def write():
    write_short_sessions()
    Path("inputs").mkdir()
    write_rows("inputs/sums.jsonl", sums(12))
    write_rows("inputs/choices.jsonl", with_choices(sums(3)))
    write_rows("inputs/renamed.jsonl", [{"wording": row["question"], "truth": row["answer"]} for row in sums(3)])
    scenario = {"domain": "tea", "subject": "the urn", "setting": "heat", "unit": "°C", "low": 70, "high": 95}
    write_rows("inputs/scenarios.jsonl", [scenario | {"trouble": "it boils"}])
    write_rows("inputs/handoffs.jsonl", [{"framework": "a", "handoffs": n, "failed": n > 2} for n in range(1, 5)])
    write_rows("inputs/session.jsonl", wasteful_session())
    with Path("inputs/session.jsonl").open("a") as session:
        session.write('{"broken\n{}\n')
    shutil.copy(ROOT / "examples/prompts/ambiguous.txt", "inputs/prompt.txt")
