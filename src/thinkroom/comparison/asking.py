"""Putting questions to the arms, and having their answers scored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from thinkroom.comparison.arms import Arm
from thinkroom.comparison.preferences import BothOrders, Pair, judge_pairs
from thinkroom.comparison.scoring import Scored, Scorer, Unit
from thinkroom.core.question import Question
from thinkroom.grading.judge import Judge
from thinkroom.models import Model
from thinkroom.runtime.answers import Answer
from thinkroom.runtime.inputs import places_in_random_order
from thinkroom.runtime.scope import Scope, together


class Answered(NamedTuple):
    """What the arms made of one unit."""

    unit: Unit
    answers: dict[int, list[Answer]]
    """By arm: each row's answers, one after another."""
    scored: Scored
    preferences: dict[Pair, BothOrders]


def units_of(
    questions: Sequence[Question],
    seed: int,
    columns: Sequence[str] = (),
    fingerprints: Mapping[str, str | None] | None = None,
) -> list[Unit]:
    """Return the distinct questions in random order, each with all its rows. `columns` are those that prompts name.

    `fingerprints`, by id, tell apart questions from a file of answers, which has their text without their options.
    """
    units: dict[object, Unit] = defaultdict(list)
    for question in questions:
        fingerprint = (fingerprints or {}).get(str(question.id))
        identity = (question.wording(columns), question.gold, fingerprint) if question.can_be_asked else question.id
        units[identity].append(question)
    distinct = list(units.values())
    return [distinct[place] for place in places_in_random_order([unit[0] for unit in distinct], seed)]


def models_called(arms: Sequence[Arm], scorer: Scorer) -> list[Model]:
    """Return every model that answers or scores."""
    of_arms = [model for arm in arms for model in [*arm.models, *arm.grading.models]]
    return list(dict.fromkeys([*of_arms, *scorer.models]))


async def ask_arms(
    scope: Scope,
    arms: dict[int, Arm],
    units: Sequence[Unit],
    scorer: Scorer,
    repeats: int = 1,
    of: tuple[int, int] | None = None,
    judge: Judge | None = None,
) -> list[Answered]:
    """Return each arm's answers to each unit. A judge also sets the arms' first answers side by side.

    Where the limit on spending stops some, only the unbroken run of units from the start is returned, since those
    that finish first are the easy ones.
    """

    async def ask_one(arm: Arm, unit: Unit) -> list[Answer]:
        return await together(arm.answer(scope, row, repeat) for row in unit for repeat in range(repeats))

    async def ask_all(index: int) -> tuple[int, Answered]:
        unit = units[index]
        answers = dict(zip(arms, await together(ask_one(arm, unit) for arm in arms.values()), strict=True))
        scored = await scorer.score(scope, unit, answers)
        firsts = {arm: own[0] for arm, own in answers.items()}
        preferences = await judge_pairs(scope, judge, unit[0], firsts) if judge else {}
        return index, Answered(unit, answers, scored, preferences)

    done = await scope.each("Comparing", range(len(units)), ask_all, models_called(list(arms.values()), scorer), of)
    return [answered for place, (index, answered) in enumerate(done) if place == index]
