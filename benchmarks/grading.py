"""Agreement of the graders with the publishers' labels on real replies. `--show` lists the disagreements."""

import gzip
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from thinkroom.grading.plain import PlainAnswers

# Deliberately not the grader's own rule, so that the grader cannot choose the replies that it is scored on.
STATES_AN_ANSWER = re.compile(r"^A: *\S|\\boxed\{|answer is \(?[A-J]\b", re.M)


class Case(NamedTuple):
    kind: str
    text: str
    gold: str
    right: bool
    choices: tuple[str, ...] = ()
    letter: str | None = None


def cases(path: Path) -> Iterator[Case]:
    """The labelled replies of one file."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if "ground_truth" in row:
                gold = row["ground_truth"].rpartition("A:")[2].strip()
                for reply in row.values():
                    if isinstance(reply, dict):
                        yield Case("number", reply["solution"], gold, reply["is_correct"])
            elif "options" in row:
                right = row["pred"] == row["answer"]
                yield Case("choice", row["text"], row["answer"], right, tuple(row["options"]), row["pred"])
            else:
                for text, right in zip(row["texts"], row["correct"], strict=False):
                    yield Case("math", text, row["gold"], right)


def agrees(case: Case, kind: str) -> bool:
    """Whether the grader's verdict, right or wrong, is the publisher's."""
    grader = PlainAnswers(kind)
    answer = grader.extract(case.text, case.choices)
    return (answer is not None and grader.same(answer, case.gold, case.choices)) == case.right


def share(verdicts: list[bool]) -> str:
    return f"{sum(verdicts)}/{len(verdicts)} ({sum(verdicts) / len(verdicts):.1%})" if verdicts else "-"


def main() -> None:
    data = Path(os.environ.get("THINKROOM_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
    paths = sorted((data / "graded").glob("*.jsonl.gz"))
    if not paths:
        sys.exit(f"No labelled replies in {data / 'graded'}. Set THINKROOM_DATA to the data folder.")
    print("| File | States an answer | The same, with `auto` | The same letter | All replies |\n|---|---|---|---|---|")
    for path in paths:
        every = list(cases(path))
        stated = [case for case in every if STATES_AN_ANSWER.search(case.text)]
        columns = (
            [agrees(case, case.kind) for case in stated],
            [agrees(case, "auto") for case in stated],
            [PlainAnswers().extract(case.text, case.choices) == case.letter for case in stated if case.choices],
            [agrees(case, case.kind) for case in every],
        )
        print(f"| {path.name.removesuffix('.jsonl.gz')} | {' | '.join(map(share, columns))} |")
        for case in every if "--show" in sys.argv else ():
            if not agrees(case, case.kind):
                answer = PlainAnswers(case.kind).extract(case.text, case.choices)
                print(
                    f"    ours {answer!r}, gold {case.gold!r}, label {case.letter or case.right}: {case.text[-160:]!r}"
                )


if __name__ == "__main__":
    main()
