"""REPLAYED real debates and refinements: each run's change in accuracy, forecast from 30 of its questions.

The forecast is scored against the change on the run's other questions. It is the one that `thinkroom plan` makes for a
strategy that the user names, but for one thing: a plan has 4 drafts of each question, and these runs have 3 or 1.
"""

import argparse
import gzip
import json
import sys
from collections import defaultdict

import banks
import numpy as np
from debate_revisions import plurality

from thinkroom.core.room import MESSAGE
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.intervals import gap_interval
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Probe
from thinkroom.forecast.reading import forecast_debate, forecast_refine
from thinkroom.forecast.reading_setup import Layout, Reading, ReadingSetup, TrialRun
from thinkroom.forecast.result import ProbedVariant
from thinkroom.forecast.revision import Revised, fit_reviser
from thinkroom.forecast.vote_forecaster import VoteForecaster
from thinkroom.forecast.voting import forecast_vote
from thinkroom.grading.plain import PlainAnswers

PROBED = 30
RIVALS = ("reading changes nothing", "no change at all", "table of rates", "the 30 questions' own change")


def read_run(path):
    """Return the codes of the answers that the file gives for the drafts and the last round: questions, 2, agents."""
    key = PlainAnswers("choice" if "__mmlu__" in path.name else "number").key
    coded = []
    with gzip.open(path, "rt") as lines:
        for row in map(json.loads, lines):
            codes = {key(row["gold"]): RIGHT, None: NO_ANSWER}
            keys = [[key(answer) if answer else None for answer in row["answers"][step]] for step in (0, -1)]
            coded.append([[codes.setdefault(each, len(codes) - 1) for each in said] for said in keys])
    return np.array(coded)


def votes(answers):
    return np.array([plurality(said) for said in answers])


def gain(run):
    """Return the accuracy of the last answers' vote, less that of one draft."""
    return votes(run[:, 1]).mean() - (run[:, 0] == RIGHT).mean()


def forecast(run, seed):
    """Return our forecast of the gain, and its interval. These agents saw their own drafts too."""
    questions, _, agents = run.shape
    probe = Probe(run[:, 0], np.ones((questions, agents)))
    revised = [
        Revised(question, own, tuple(before), answer, tokens=1)
        for question, (before, after) in enumerate(run.tolist())
        for own, answer in zip(before, after, strict=True)
    ]
    trial = TrialRun(np.arange(questions), votes(run[:, 1]))
    reading = Reading(
        fit_reviser(probe, revised, seed), own_draft=True, trials={Layout(agents, 2, None, MESSAGE): trial}
    )
    variants = [ProbedVariant(VoteForecaster(probe, 2 * agents, seed), np.zeros(questions))]
    setup = ReadingSetup(variants, (0,), reading, seed=seed)
    reader = forecast_debate(setup, agents, rounds=1) if agents > 1 else forecast_refine(setup, rounds=2)
    single = forecast_vote(variants, 0, StopRule.at_lead(1, None), None)
    return reader.accuracy - single.accuracy, gap_interval(reader, single)


def by_table(run):
    """Return the gain by a table of two rates: the share of drafts that were fixed, less the share that were broken."""
    return (run[:, 1] == RIGHT).mean() - (run[:, 0] == RIGHT).mean()


def score(run, rng, seed):
    """Split a run once. Return each forecast's miss in points, whether our interval held, and its width."""
    probed, rest = np.split(rng.permutation(run), [PROBED])
    ours, (low, high) = forecast(probed, seed)
    drafts_vote = votes(probed[:, 0]).mean() - (probed[:, 0] == RIGHT).mean()
    misses = np.array([ours, drafts_vote, 0.0, by_table(probed), gain(probed)]) - gain(rest)
    return [*(100 * abs(misses)), low <= gain(rest) <= high, 100 * (high - low)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=20, help="random splits of each run")
    splits = parser.parse_args().splits
    paths = sorted((banks.DATA / "debates-of-three").glob("*.jsonl.gz"))
    if not paths:
        sys.exit(f"No debates in {banks.DATA}. Set THINKROOM_DATA to the folder that holds debates-of-three/.")

    rng = np.random.default_rng(0)
    groups = defaultdict(list)
    for path in paths:
        run = read_run(path)
        model, task, _ = path.name.split("__")
        row = [100 * gain(run), *np.mean([score(run, rng, seed) for seed in range(splits)], 0)]
        groups[f"{model}, {task}, {'debate' if run.shape[2] > 1 else 'refine'}"].append(row)
    every_run = np.concatenate(list(groups.values()))

    print(f"REPLAYED: {len(paths)} runs, {splits} splits of each. Mean absolute error of the gain, in points.")
    print("| Runs | Gain | Ours |", " | ".join(map(str.capitalize, RIVALS)), "| Interval held | Width |")
    print("|---" * (len(RIVALS) + 5) + "|")
    for name, rows in {**groups, "All": every_run}.items():
        true_gain, *errors, held, width = np.mean(rows, 0)
        cells = " | ".join(f"{error:.2f}" for error in errors)
        print(f"| {name} ({len(rows)}) | {true_gain:+.1f} | {cells} | {held:.0%} | {width:.0f} |")
    for column, rival in enumerate(RIVALS, 2):
        print(f"Ahead of {rival} by {banks.mean_and_error(every_run[:, column] - every_run[:, 1])}")


if __name__ == "__main__":
    main()
