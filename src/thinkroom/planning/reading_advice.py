"""Does reading pay? Debate beside a vote and a single call at equal spend, and where the answer flips."""

from collections.abc import Sequence

import numpy as np

from thinkroom.core.amount import Amount
from thinkroom.core.plan import ReadingAdvice
from thinkroom.core.room import MIN_ROOM
from thinkroom.core.spec import READING, Spec
from thinkroom.core.words import cost_in_words, percent
from thinkroom.forecast.choice import best, fitting, recommend
from thinkroom.forecast.option import Option
from thinkroom.planning.candidates import Study

WINDOWS = 28


def reading_advice(study: Study, options: Sequence[Option]) -> ReadingAdvice | None:
    plan, unit = study.plan, study.plan.cost
    readers = [option for option in options if option.spec.name in READING and option.basis in ("revisions", "theory")]
    if not readers:
        return None
    others = [option for option in options if option.spec.name not in READING]

    def rivals(reader: Option) -> tuple[Option, Option]:
        """The best vote and the best single call that cost no more."""
        team, cost = (reader.arms[0],), reader.cost.in_unit(unit)
        single = study.options([(Spec.of("single", cap=study.arms[team[0]].cap), team)])[0]
        size = int(min(study.calls, max(1, cost // max(1e-12, single.cost.in_unit(unit)))))
        votes = study.options([(Spec.of("vote", n=size, cap=single.spec.cap), team)])
        cheaper = [option for option in others if option.cost.in_unit(unit) <= cost]
        singles = [single, *(option for option in cheaper if option.spec.name == "single")]
        return best(votes + [option for option in cheaper if option.spec.name != "single"], unit), best(singles, unit)

    def edge(reader: Option) -> float:
        return reader.accuracy - max(rival.accuracy for rival in rivals(reader)) - plan.tolerance / 100

    reader = max(readers, key=edge) if max(map(edge, readers)) > 0 else best(readers, unit)
    vote, single = rivals(reader)
    pays, window, budget = edge(reader) > 0, None, None
    if plan.tokens_basis and edge(study.option(reader.spec, reader.arms, None)) > 0:
        window = next((w for w in _windows(study, reader) if edge(study.option(reader.spec, reader.arms, w)) > 0), None)
    for cost in sorted(option.cost.in_unit(unit) for option in readers) if pays and unit != "calls" else ():
        limit = Amount(cost, "usd" if unit == "usd" else "tokens")
        pick = recommend(fitting(options, limit), None, plan.tolerance, unit)
        if budget is None and pick and pick.spec.name in READING:
            budget = cost

    verdict = "Reading pays" if pays else "Reading does not pay"
    sentence = (
        f"{verdict}{' by theory alone' if reader.basis == 'theory' else ''}: {reader.spec} gets "
        f"{percent(reader.accuracy)}; for no more, {vote.spec} gets {percent(vote.accuracy)} and the best single call "
        f"{percent(single.accuracy)}."
    )
    if window:
        sentence += f" It {'stops paying below' if pays else 'would pay from'} a window of about {window:,} tokens."
    elif not pays:
        unmeasured = " unless it improves answers, which only revisions by a live model can show"
        sentence += f" No window or budget changes that{unmeasured if reader.basis == 'theory' else ''}."
    if budget is not None:
        sentence += f" It needs a budget of {cost_in_words(budget, unit)}."
    return ReadingAdvice(
        pays=pays,
        strategy=str(reader.spec),
        accuracy=reader.accuracy,
        vote=str(vote.spec),
        vote_accuracy=vote.accuracy,
        single_accuracy=single.accuracy,
        pays_from_window=window,
        pays_from_budget=budget,
        sentence=sentence,
    )


def _windows(study: Study, reader: Option) -> list[int]:
    """From one that barely holds the question to one that holds every message and the longest reply."""
    arm = study.arms[reader.arms[0]]
    longest = float(arm.votes.probe.tokens.max())
    widest = float(arm.prompt.max()) + 100 + reader.spec.most_calls(1) * min(longest, reader.spec["m"]) + 8 * longest
    return [int(round(size, -1)) for size in np.geomspace(float(arm.prompt.mean()) + MIN_ROOM, widest, WINDOWS)]
