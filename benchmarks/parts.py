"""Forecasts of votes by field and of scores, against the true values of simulated tasks.

    python benchmarks/parts.py [REPEATS]

The truth comes from a vote that is counted here, on 40,000 new questions. No task is one that the urn models exactly.
"""

import sys
from collections import Counter

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.intervals import gap_interval
from thinkroom.forecast.part_votes import PartVoteForecaster
from thinkroom.forecast.parts import Part, Parts
from thinkroom.forecast.probe import Probe, padded
from thinkroom.forecast.result import ProbedVariant
from thinkroom.forecast.voting import forecast_vote

QUESTIONS, TRUTH_QUESTIONS, MOST_CALLS = 200, 40_000, 24
RULES = {"n=3": (3, None), "n=5": (5, None), "n=9": (9, None), "n=19": (19, None), "n=16,lead=3": (16, 3)}


def fields(count, skill, lure, sloppy=0.0):
    """Return a task whose fields are right by a skill of their own. A sloppy reply gets many wrong at once."""

    def draw(rng, questions):
        shape = (questions, count, MOST_CALLS)
        chance = skill(rng, (questions, count, 1)) * np.where(rng.random((questions, 1, MOST_CALLS)) < sloppy, 0.3, 1)
        wrong = np.where(rng.random(shape) < lure, 1, 2 + np.arange(MOST_CALLS))
        groups = np.where(rng.random(shape) < chance, 0, wrong)
        return groups, (groups == 0).astype(float)

    return draw


def programs(rng, questions):
    """Answers fall into five behaviours, of which commoner ones tend to be better, and vary in score within one."""
    shares = np.sort(rng.dirichlet(np.full(5, 0.6), questions))[:, ::-1]
    groups = 1 + (rng.random((questions, MOST_CALLS, 1)) > shares.cumsum(1)[:, None]).sum(2).clip(0, 4)
    quality = np.take_along_axis(rng.beta(3 - 0.5 * np.arange(5), 1.5, (questions, 5)), groups - 1, axis=1)
    return groups[:, None], np.clip(quality + rng.normal(0, 0.1, quality.shape), 0, 1)[:, None]


def essays(rng, questions):
    """No answer comes twice."""
    groups = np.broadcast_to(1 + np.arange(MOST_CALLS), (questions, 1, MOST_CALLS))
    return groups, rng.beta(rng.uniform(1, 6, (questions, 1, 1)), 2, groups.shape)


TASKS = {
    "4 fields, errors scatter": fields(4, lambda rng, shape: rng.beta(6, 1, shape), lure=0),
    "4 booleans": fields(4, lambda rng, shape: rng.beta(3, 0.6, shape), lure=1),
    "12 fields, rare slips": fields(12, lambda rng, shape: np.full(shape, 0.94), lure=0.3),
    "5 fields, sloppy replies": fields(5, lambda rng, shape: rng.beta(12, 0.7, shape), lure=0.5, sloppy=0.25),
    "3 fields, sure or misled": fields(3, lambda rng, shape: rng.choice([0.99, 0.35], shape, p=[0.8, 0.2]), lure=0.9),
    "programs": programs,
    "essays": essays,
}


def true_vote(groups, credit, most, lead):
    """Return one question's score and calls. Both arrays are parts by samples."""
    for calls in range(lead or most, most + 1):
        tallies = [Counter(row[:calls]) for row in groups]
        tops = [[*sorted(tally.values(), reverse=True), 0] for tally in tallies]
        if lead and min(top[0] - top[1] for top in tops) >= lead:
            break
    score = 1.0
    for row, worth, top in zip(groups, credit, tops, strict=True):
        winner = next(group for place, group in enumerate(row) if row[: place + 1].count(group) == top[0])
        score *= worth[row.index(winner)]
    return score, calls


def probed(groups, credit, is_adaptive):
    """Return the variant after 4 samples of each question, and more where they disagree if the probe is adaptive."""
    disagree = (groups[..., :4] != groups[..., :1]).any((1, 2))
    deep = min(MOST_CALLS, 4 + 6 * len(groups) // max(1, disagree.sum())) if is_adaptive else 4
    depths = np.where(disagree, deep, 4)
    parts, codes, scores = [], [], []
    for row, depth in enumerate(depths):
        own_groups, own_credit = groups[row, :, :depth], credit[row, :, :depth]
        parts += [Part(row, str(name), *part) for name, part in enumerate(zip(own_groups, own_credit, strict=True))]
        codes.append(1 + np.unique(own_groups, axis=1, return_inverse=True)[1])
        scores.append(own_credit.prod(0))
    probe = Probe(padded(codes, -2), padded([np.ones(depth) for depth in depths], 0.0), scores=padded(scores, 0.0))
    return ProbedVariant(PartVoteForecaster(probe, Parts.of(parts), MOST_CALLS), np.zeros(len(groups)))


def main(repeats):
    print(f"{'task':26} {'probe':9} {'error':>6} {'worst bias':>11} {'calls off':>10} {'interval holds':>15}")
    for name, draw in TASKS.items():
        rng = np.random.default_rng(0)
        groups, credit = draw(rng, TRUTH_QUESTIONS)
        rows = list(zip(groups.tolist(), credit.tolist(), strict=True))
        truth = np.array([np.mean([true_vote(*row, *rule) for row in rows], axis=0) for rule in RULES.values()])
        true_gains = truth[:, 0] - credit[..., 0].prod(1).mean()
        for is_adaptive in (True, False):
            errors, calls, held = [], [], []
            for _ in range(repeats):
                variant = probed(*draw(rng, QUESTIONS), is_adaptive)
                single = forecast_vote([variant], 0, StopRule.at_lead(1, None), None)
                votes = [forecast_vote([variant], 0, StopRule.at_lead(*rule), None) for rule in RULES.values()]
                errors.append([vote.accuracy - single.accuracy for vote in votes] - true_gains)
                calls.append(votes[-1].cost.calls / truth[-1, 1] - 1)
                intervals = [gap_interval(vote, single) for vote in votes]
                held += [low <= gain <= high for (low, high), gain in zip(intervals, true_gains, strict=True)]
            bias = max(np.mean(errors, axis=0), key=abs)
            print(
                f"{name:26} {'default' if is_adaptive else '4 samples':9} {100 * np.abs(errors).mean():6.1f} "
                f"{100 * bias:+11.1f} {np.mean(calls):+10.1%} {np.mean(held):15.0%}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
