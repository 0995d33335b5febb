"""Put arms through the same questions in random order, look after every batch, and stop when the contest says so."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from msgspec import Struct

from thinkroom.calls.gate import Gate, together
from thinkroom.comparison.arms import Arm
from thinkroom.core.question import Question
from thinkroom.evidence.contest import Contest
from thinkroom.evidence.difference import Difference
from thinkroom.models import Replay
from thinkroom.runtime.inputs import shuffled
from thinkroom.runtime.solving import Answer

Unit = list[Question]
"""The rows that hold one question. Repeats of a question are not new questions."""


class Look(Struct, frozen=True):
    """The leading pair after so many questions."""

    questions: int
    e_value: float
    difference: float
    low: float
    high: float


def units_of(questions: Sequence[Question], seed: int) -> list[Unit]:
    groups: dict[object, Unit] = defaultdict(list)
    for question in questions:
        groups[(question.text, question.choices, question.gold) if question.text else question.id].append(question)
    units = list(groups.values())
    return [units[at] for at in shuffled(range(len(units)), seed)]


@dataclass
class Trial:
    gate: Gate
    arms: Sequence[Arm]
    contest: Contest
    repeats: int = 1
    used: int = 0
    settled: bool = False
    answers: dict[int, list[Answer]] = field(default_factory=lambda: defaultdict(list))
    scores: list[dict[int, float]] = field(default_factory=list)
    """By question, the score of each arm that was still in."""

    async def run(self, units: Sequence[Unit]) -> None:
        live = any(not isinstance(model, Replay) for arm in self.arms for model in arm.models)
        while self.used < len(units) and not self.settled and not self.gate.stopped:
            size = max(1, self.used // 50)
            if live:
                size = max(200, self.used) if self.gate.batch else max(self.gate.concurrency or 10, self.used // 10)
            for answers in await self.ask(units[self.used : self.used + size], self.contest.active, len(units)):
                self.scores.append({arm: fmean(a.outcome == "right" for a in own) for arm, own in answers.items()})
                self.contest.add(self.scores[-1])
                self.used += 1
                for arm, own in answers.items():
                    self.answers[arm] += own
            self.settled = not self.gate.dry_run and self.contest.look()

    async def ask(self, units: Sequence[Unit], active: Sequence[int], total: int) -> list[dict[int, list[Answer]]]:
        """Only an unbroken run of questions counts: those that finish first are the easy ones."""

        async def one(at: int) -> tuple[int, dict[int, list[Answer]]]:
            asked = [(arm, row, repeat) for arm in active for row in units[at] for repeat in range(self.repeats)]
            answers = await together(self.arms[arm].answer(self.gate, row, repeat) for arm, row, repeat in asked)
            share = len(answers) // len(active)
            return at, {arm: answers[place * share : (place + 1) * share] for place, arm in enumerate(active)}

        models = list(dict.fromkeys(model for arm in active for model in self.arms[arm].models))
        done = await self.gate.each("Comparing", range(len(units)), one, models, of=(self.used, total))
        return [answers for place, (at, answers) in enumerate(done) if place == at]

    def history(self, arm: int, other: int) -> list[Look]:
        """The pair's evidence at up to a hundred of its questions."""
        gaps = [scores[arm] - scores[other] for scores in self.scores if arm in scores and other in scores]
        pair, looks = Difference(), []
        for count, gap in enumerate(gaps, 1):
            pair.add(gap)
            if count == len(gaps) or count % (len(gaps) // 100 + 1) == 0:
                looks.append(Look(count, pair.e_value, pair.mean, *pair.interval(self.contest.pair_alpha)))
        return looks
