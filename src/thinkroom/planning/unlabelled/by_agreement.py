"""Grading a probe's samples by whether they match a reference: another model's reply, or a large vote."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from thinkroom.forecast.even_draws import NONE
from thinkroom.forecast.large_vote import draw_winners
from thinkroom.forecast.probe import padded
from thinkroom.grading import fields
from thinkroom.grading.json_values import as_json, container, value_key
from thinkroom.grading.structured import JsonAnswers
from thinkroom.planning.options import TOLERANCE
from thinkroom.planning.samples import SampledQuestion
from thinkroom.planning.unlabelled.regraded import with_scores

TOLERATED_SHARE = 0.1
MOST_TOLERATED = 2.5
"""The default tolerance is that share of a single call's disagreement, up to so many points."""
_FEWEST_TO_FIT = 30
"""A field that is rarer than this is fitted with the other rare ones."""
_UNSEEN = "(a value that no sample gave)"
_DEVIATION_FLOOR = 0.05
"""Lengths that hardly differ must not give large standard scores."""


class _Ballot(NamedTuple):
    """The first variant's answers to one question, or their values in one field."""

    row: int
    path: fields.Path
    by_key: dict[object, list[str]]
    """The answers that vote together."""


async def agreeing_with(questions: Sequence[SampledQuestion], answers: Sequence[str | None]) -> list[SampledQuestion]:
    """Return the questions with a score of 1 for each sample that gives its question's answer."""
    graded = []
    for sampled, answer in zip(questions, answers, strict=True):
        group = None if answer is None else await sampled.grader.group_of(answer)
        scores = [float(group is not None and sample.group == group) for sample in sampled.samples]
        graded.append(with_scores(sampled, scores, answer))
    return graded


def answers_of_large_vote(questions: Sequence[SampledQuestion], seed: int) -> tuple[list[str | None], float]:
    """Return what a new, large vote of the first variant might answer, and how much that is in doubt.

    None stands for an answer that no sample gave.
    """
    ballots = [ballot for row, sampled in enumerate(questions) for ballot in _ballots(row, sampled) if ballot.by_key]
    lengths = _standard_lengths(questions)
    rng = np.random.default_rng(seed)
    answers: list[str | None] = [None] * len(questions)
    certainty = np.ones(len(questions))
    for alike in _by_field(ballots):
        counts = padded([list(map(len, ballot.by_key.values())) for ballot in alike], 0)
        winners = draw_winners(counts, lengths[[ballot.row for ballot in alike]], rng)
        for ballot, winner, chance in zip(alike, *winners, strict=True):
            won = None if winner == NONE else list(ballot.by_key.values())[winner][0]
            answers[ballot.row] = _with_field(answers[ballot.row], ballot, won) if ballot.path else won
            certainty[ballot.row] *= chance
    return answers, float(1 - certainty.mean())


def tolerance_of_agreement(questions: Sequence[SampledQuestion]) -> float:
    """Return the points of agreement with a large vote to give up for a lower cost.

    The more a model wavers, the closer are the votes that an option turns, and the less accuracy each of them loses.
    """
    agreement = np.mean([np.mean([sample.is_right for sample in sampled.by_variant[0]]) for sampled in questions])
    return round(float(np.clip(100 * (1 - agreement) * TOLERATED_SHARE, TOLERANCE, MOST_TOLERATED)), 1)


def _by_field(ballots: Sequence[_Ballot]) -> list[list[_Ballot]]:
    """Return the ballots that are fitted together. A yes-or-no field errs otherwise than a name does."""
    sizes = Counter(ballot.path for ballot in ballots)
    groups: dict[fields.Path, list[_Ballot]] = defaultdict(list)
    for ballot in ballots:
        groups[ballot.path if sizes[ballot.path] >= _FEWEST_TO_FIT else ()].append(ballot)
    return list(groups.values())


def _ballots(row: int, sampled: SampledQuestion) -> list[_Ballot]:
    """Return one ballot for the whole answer or, where a vote goes field by field, one for each field."""
    answered = [(sample.group, sample.turn.answer) for sample in sampled.by_variant[0] if sample.turn.answer]
    kind = sampled.grader.grading.kind
    texts = [answer for _, answer in answered]
    paths = kind.vote_fields(texts) if texts and isinstance(kind, JsonAnswers) else None
    ballots = [_Ballot(row, path, {}) for path in paths or [()]]
    for ballot in ballots:
        for group, answer in answered:
            key = value_key(fields.value_at(container(answer), ballot.path)) if ballot.path else group
            ballot.by_key.setdefault(key, []).append(answer)
    return ballots


def _with_field(so_far: str | None, ballot: _Ballot, won: str | None) -> str:
    """Return the object that is being merged, with the ballot's field as the winning answer has it."""
    any_answer = next(iter(ballot.by_key.values()))[0]
    merged: Any = container(so_far or any_answer)
    source: Any = container(won) if won else _UNSEEN
    for key in () if won else reversed(ballot.path):
        source = {key: source}
    return as_json(fields.with_field_of(merged, source, ballot.path))


def _standard_lengths(questions: Sequence[SampledQuestion]) -> np.ndarray[Any, Any]:
    """Return the mean log length of the first variant's replies to each question, as a standard score."""
    tokens = [[sample.turn.output_tokens or 1 for sample in sampled.by_variant[0]] for sampled in questions]
    length = np.array([np.log(row).mean() for row in tokens])
    return np.asarray((length - length.mean()) / (length.std() + _DEVIATION_FLOOR))
