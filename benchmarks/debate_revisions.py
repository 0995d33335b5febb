"""REPLAYED real debates: the chance that each revision is right, predicted without that question's revisions.

A run is one model, task and group size. Each question is left out in turn and predicted from the run's other questions.
Every predictor knows the left-out question's earlier answers and which of them are right, as a plan does.
"""

import gzip
import json
import sys
from collections import Counter, defaultdict

import banks
import numpy as np

from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Probe
from thinkroom.forecast.revision import Revised, Reviser, fit_reviser
from thinkroom.grading.plain import PlainAnswers

SUREST = 0.02
"""For the log loss, every prediction is kept this far from 0 and 1."""


def read_run(path):
    """Answer codes, questions by rounds by agents."""
    grader, coded = PlainAnswers("choice" if "__mmlu__" in path.name else "number"), []
    with gzip.open(path, "rt") as lines:
        for row in map(json.loads, lines):
            codes = {grader.key(row["gold"]): RIGHT, None: NO_ANSWER}
            answers = [[grader.extract(text or "") for text in texts] for texts in row["texts"]]
            keys = [[grader.key(answer) if answer else None for answer in said] for said in answers]
            coded.append([[codes.setdefault(key, len(codes) - 1) for key in said] for said in keys])
    return np.array(coded)


def plurality(said):
    votes = Counter(answer for answer in said.tolist() if answer != NO_ANSWER)
    leaders = [answer for answer, count in votes.items() if count == max(votes.values())]
    return (RIGHT in leaders) / max(1, len(leaders))


def by_class(classes, right):
    """The other questions' rate of right revisions among calls of the same class."""
    classes, chances = np.broadcast_to(classes, right.shape), np.zeros(right.shape)
    for kind in np.unique(classes):
        calls, hits = (classes == kind).sum(1), (right & (classes == kind)).sum(1)
        rate = (hits.sum() - hits + 0.5) / (calls.sum() - calls + 1)
        chances += (classes == kind) * rate[:, None]
    return chances


def modelled(probe, before, after, own):
    """The revision model, told that an agent read its peers' answers and, with `own`, its own as well."""
    revised = [
        Revised(at, said[agent], tuple(said[:agent] + said[agent + (not own) :]), answer, 1)
        for at, said in enumerate(before.tolist())
        for agent, answer in enumerate(after[at].tolist())
    ]
    chances = []
    for at in range(len(probe)):
        reviser = fit_reviser(probe, [call for call in revised if call.question != at])
        chances.append(reviser.chances_right(probe, [call for call in revised if call.question == at]))
    return chances


def predict(run, step):
    """Each predictor's chances for round `step`, questions by agents."""
    probe, before, after = Probe(run[:, 0], np.ones(run[:, 0].shape)), run[:, step - 1], run[:, step]
    leading = np.array([[plurality(said)] for said in before])
    unread = [Revised(at, NO_ANSWER, (), RIGHT, 1) for at in range(len(run))]
    chances = {
        "revision model": modelled(probe, before, after, own=False),
        "revision model, own answer read too": modelled(probe, before, after, own=True),
        "reading changes nothing (the paper)": Reviser().chances_right(probe, unread)[:, None],
        "mean of the other questions": by_class(0, after == RIGHT),
        "keeps its answer": before == RIGHT,
        "takes the plurality": leading,
        "the group's share of right answers": (before == RIGHT).mean(1, keepdims=True),
        "fitted fix and break rates": by_class(before == RIGHT, after == RIGHT),
        "fitted rates by own answer and plurality": by_class((before == RIGHT) + 2 * (leading > 0.5), after == RIGHT),
    }
    return {name: np.broadcast_to(np.asarray(chance, float), after.shape) for name, chance in chances.items()}


def errors(chance, right):
    """Brier score, log loss, and the signed miss of the round's accuracy in points."""
    given = np.clip(np.where(right, chance, 1 - chance), SUREST, 1 - SUREST)
    return np.mean((chance - right) ** 2), -np.log(given).mean(), 100 * (chance.mean() - right.mean())


def main():
    paths = sorted((banks.DATA / "debates").glob("*.jsonl.gz"))
    if not paths:
        sys.exit(f"No debates in {banks.DATA}. Set THINKROOM_DATA to the folder that holds debates/.")
    runs = [run for run in map(read_run, paths) if run.shape[2] > 1]
    for step in (1, 2):
        scores, deep = defaultdict(list), [run for run in runs if run.shape[1] > step]
        for run in deep:
            for name, chance in predict(run, step).items():
                scores[name].append(errors(chance, run[:, step] == RIGHT))
        print(f"\nREPLAYED: revision {step} of {len(deep)} runs, {sum(run[:, 0].size for run in deep)} calls.")
        print("| Predictor | Brier | Behind the model, × 100 | Log loss | Miss, points | Bias, points |")
        print("|---" * 6 + "|")
        for name, rows in scores.items():
            brier, loss, miss = np.transpose(rows)
            gap = banks.mean_and_error(100 * (brier - np.array(scores["revision model"])[:, 0]))
            figures = f"{brier.mean():.3f} | {gap} | {loss.mean():.3f} | {abs(miss).mean():.1f} | {miss.mean():+.1f}"
            print(f"| {name} | {figures} |")


if __name__ == "__main__":
    main()
