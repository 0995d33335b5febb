"""The paper's measures over a group of judged replies."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

from msgspec import Struct

from thinkroom.checks.steps.judge import Judged
from thinkroom.core.shares import Share, share_of

BREAKDOWNS = ("length", "lookback", "range", "type", "operation")


class Measures(Struct, frozen=True, kw_only=True):
    items: int
    shares: dict[str, Share]
    """Each is of all the items."""
    answer_position: float | None
    median_size_right: float | None
    median_size_wrong: float | None
    first_faults: dict[str, int]


class Reach(Struct, frozen=True):
    length: int
    distance: int
    steps: int
    errors: Share


def measure(judged: Sequence[Judged]) -> Measures:
    tests = {
        "first_answer_accuracy": [j.outcome == "right" for j in judged],
        "any_answer_accuracy": [j.any_right for j in judged],
        "coverage": [j.position is not None for j in judged],
        "missing_answer": [j.outcome == "unparsed" for j in judged],
        "premature_answer": [j.premature for j in judged],
        "self_correction": [j.self_corrected for j in judged],
        "invented_steps": [j.invented_steps for j in judged],
        **{f"{kind}_execution": [j.execution == kind for j in judged] for kind in ("exact", "under", "over")},
        **{kind: [j.execution == kind for j in judged] for kind in ("unreadable", "cut_off", "failed")},
    }
    positions = [j.position for j in judged if j.position is not None]
    right, wrong = ([j.size for j in judged if j.outcome == outcome] for outcome in ("right", "wrong"))
    return Measures(
        items=len(judged),
        shares={name: share_of(sum(passed), len(judged)) for name, passed in tests.items()},
        answer_position=fmean(positions) if positions else None,
        median_size_right=median(right) if right else None,
        median_size_wrong=median(wrong) if wrong else None,
        first_faults=dict(Counter(j.fault for j in judged if j.fault).most_common()),
    )


def break_down(judged: Sequence[Judged]) -> dict[str, dict[str, Measures]]:
    return {
        name: {
            str(value): measure([j for j in judged if getattr(j, name) == value])
            for value in sorted({getattr(j, name) for j in judged})
        }
        for name in BREAKDOWNS
    }


def by_reach(judged: Sequence[Judged]) -> list[Reach]:
    """The rate of bad steps by how far back they reach, at each fixed length."""
    wrong: Counter[tuple[int, int]] = Counter()
    steps: Counter[tuple[int, int]] = Counter()
    for reply in judged:
        for distance, (errors, count) in reply.references.items():
            wrong[reply.length, distance] += errors
            steps[reply.length, distance] += count
    return [Reach(*cell, steps[cell], share_of(wrong[cell], steps[cell])) for cell in sorted(steps)]
