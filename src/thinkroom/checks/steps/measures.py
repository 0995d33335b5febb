"""The paper's measures over a group of judged replies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean, median

from msgspec import Struct

from thinkroom.checks.steps.judge import JudgedReply
from thinkroom.core.shares import Share, share_of
from thinkroom.core.unknowns import mean_known

_TRAITS = ("length", "lookback", "range", "type", "operation")
"""The attributes of a procedure that the measures are broken down by."""

_POSITION_BINS = 10
"""The equal parts of a reply in which first answers are counted."""

_SHARES: dict[str, Callable[[JudgedReply], bool]] = {
    "first_answer_accuracy": lambda reply: reply.outcome == "right",
    "any_answer_accuracy": lambda reply: reply.any_right,
    "coverage": lambda reply: reply.answer_position is not None,
    "missing_answer": lambda reply: reply.outcome == "unparsed",
    "premature_answer": lambda reply: reply.premature,
    "self_correction": lambda reply: reply.self_corrected,
    "invented_steps": lambda reply: reply.invented_steps,
    "exact_execution": lambda reply: reply.execution == "exact",
    "under_execution": lambda reply: reply.execution == "under",
    "over_execution": lambda reply: reply.execution == "over",
    "unreadable": lambda reply: reply.execution == "unreadable",
    "cut_off": lambda reply: reply.execution == "cut_off",
    "failed": lambda reply: reply.execution == "failed",
}
"""The name of each share that is reported, and whether a reply counts towards it."""


class ReplyMeasures(Struct, frozen=True, kw_only=True):
    """How a group of replies did."""

    items: int
    shares: dict[str, Share]
    """Each is a share of all the items, failed calls included."""
    answer_position: float | None
    """The mean place of the first answer, from 0 at a reply's start to 1 at its end."""
    output_tokens: float | None
    """The mean length of a reply, reasoning included. One that was cut off counts at its cap."""
    median_size_right: float | None
    """The median absolute value of the expected answer, over the items that were answered rightly."""
    median_size_wrong: float | None
    """The same over the items that were answered wrongly."""
    first_faults: dict[str, int]
    """How many replies first went wrong in each way, with the commonest first."""


class ErrorsAtReach(Struct, frozen=True):
    """The share of bad steps among those that reach `distance` variables back, in procedures of one length."""

    length: int
    distance: int
    steps: int
    errors: Share


class AnswersAtPosition(Struct, frozen=True):
    """The replies whose first answer begins in one tenth of their text, which runs from 0 to 1."""

    start: float
    end: float
    replies: int
    right: int


def measure(replies: Sequence[JudgedReply]) -> ReplyMeasures:
    """Return the measures of one or more replies."""
    positions = [reply.answer_position for reply in replies if reply.answer_position is not None]
    sizes_right = [reply.answer_size for reply in replies if reply.outcome == "right"]
    sizes_wrong = [reply.answer_size for reply in replies if reply.outcome == "wrong"]
    faults = Counter(reply.fault for reply in replies if reply.fault)
    return ReplyMeasures(
        items=len(replies),
        shares={name: share_of(sum(map(counts, replies)), len(replies)) for name, counts in _SHARES.items()},
        answer_position=fmean(positions) if positions else None,
        output_tokens=mean_known(reply.output_tokens for reply in replies),
        median_size_right=median(sizes_right) if sizes_right else None,
        median_size_wrong=median(sizes_wrong) if sizes_wrong else None,
        first_faults=dict(faults.most_common()),
    )


def break_down(replies: Sequence[JudgedReply]) -> dict[str, dict[str, ReplyMeasures]]:
    """Return the measures for each value of each trait, as in `result["length"]["15"]`."""
    return {trait: _measure_by(trait, replies) for trait in _TRAITS}


def _measure_by(trait: str, replies: Sequence[JudgedReply]) -> dict[str, ReplyMeasures]:
    groups = defaultdict(list)
    for reply in replies:
        groups[getattr(reply, trait)].append(reply)
    return {str(value): measure(groups[value]) for value in sorted(groups)}


def by_position(replies: Sequence[JudgedReply]) -> list[AnswersAtPosition]:
    """Return the distribution of the first answer's position, over the replies that have one."""
    outcomes: list[list[str]] = [[] for _ in range(_POSITION_BINS)]
    for reply in replies:
        if reply.answer_position is not None:
            index = min(int(reply.answer_position * _POSITION_BINS), _POSITION_BINS - 1)
            outcomes[index].append(reply.outcome)
    return [
        AnswersAtPosition(index / _POSITION_BINS, (index + 1) / _POSITION_BINS, len(found), found.count("right"))
        for index, found in enumerate(outcomes)
    ]


def by_reach(replies: Sequence[JudgedReply]) -> list[ErrorsAtReach]:
    """Return the rate of bad steps by how far back they reach. Lengths are kept apart, so as not to confound it."""
    bad_steps: Counter[tuple[int, int]] = Counter()
    judged_steps: Counter[tuple[int, int]] = Counter()
    for reply in replies:
        for distance, (bad, judged) in reply.steps_by_reach.items():
            bad_steps[reply.length, distance] += bad
            judged_steps[reply.length, distance] += judged
    return [
        ErrorsAtReach(length, distance, steps, errors=share_of(bad_steps[length, distance], steps))
        for (length, distance), steps in sorted(judged_steps.items())
    ]
