"""Score the rules of "Think More or Read More?" on a real model's debates, REPLAYED from `debate_record.py`'s file."""

import argparse
from pathlib import Path

import numpy as np
from debate_grid import NONE, print_table
from debate_recording import Recording, table
from debate_rules import RULES

from thinkroom import theory
from thinkroom.core.amount import parse_tokens

RECORDED = Path(__file__).with_name("recordings") / "smollm2-360m-debates.jsonl"
RESAMPLES = 2000


def splits_of(questions, count, rng):
    """The paper's split, in which the first 40% calibrate, and then so many random ones."""
    orders = [np.arange(questions), *(rng.permutation(questions) for _ in range(count))]
    return [np.split(order, [questions * 2 // 5]) for order in orders]


def choose(recording, seen, budgets):
    """The sizes that each rule picks on these questions, and the tokens that it spends, both by budgets and rules."""
    evidence = recording.evidence(seen)
    outcomes = [[rule(evidence, budget) for rule in RULES.values()] for budget in budgets]
    choices = np.array([[chosen for chosen, _ in row] for row in outcomes])
    return choices, np.array([[spent for _, spent in row] for row in outcomes])


def regrets(accuracy, unseen, choices, weights):
    """The points lost on the held-out questions: rows of weights by all but the last axis of the choices."""
    shares = weights[:, unseen] / weights[:, unseen].sum(1, keepdims=True)
    held_out = np.einsum("bq,qsw->bsw", shares, accuracy[unseen])
    lost = held_out.max(1, keepdims=True) - held_out
    return 100 * lost[:, choices, np.arange(accuracy.shape[2])].mean(-1)


def bootstrap_weights(questions, rng):
    """A row of equal weights, and then those of a Bayesian bootstrap."""
    return np.vstack([np.ones(questions), rng.exponential(size=(RESAMPLES, questions))])


def with_error(weighted):
    """A figure under equal weights, and its standard error under the others."""
    return f"{weighted[0]:.1f} ± {weighted[1:].std():.1f}"


def report_regret(label, lost, spent):
    """`lost` is splits by weights by rules, and `spent` splits by rules. The first split is the paper's."""
    random_splits, rows = lost[1:].mean(0), []
    for at, name in enumerate(RULES):
        behind = with_error(random_splits[:, at] - random_splits[:, 0]) if at else ""
        figures = [with_error(lost[0, :, at]), with_error(random_splits[:, at]), behind, f"{lost[1:, 0, at].std():.1f}"]
        rows.append([name, *figures, f"{spent[1:, at].mean():,.0f}"])
    columns = ["The paper's split", f"{len(lost) - 1} random splits", "Behind our rule", "Spread over splits", "Tokens"]
    print_table([f"Rule, at {label} tokens", *columns], rows)


def report_grid(recording, weights):
    """Each cell on all the questions, beside a vote of its own drafts."""
    places = range(len(recording.questions))
    accuracy, votes = recording.accuracy(), recording.grid(places).vote
    shares, rows = 100 * weights / weights.sum(1, keepdims=True), []
    for column, window in enumerate(recording.windows):
        for row, size in enumerate(recording.setup.sizes):
            last = [
                recording.last_replies(at, size, window) if size > 1 else recording.drafts(at, window) for at in places
            ]
            codes, finishes = table(last, "code"), table(last, "finish")
            debate, vote = shares @ accuracy[:, row, column], shares @ votes[:, row, column]
            against_vote = [f"{vote[0]:.1f}", with_error(debate - vote)] if size > 1 else ["", ""]
            unanswered = [finishes == "length", finishes == "no_room", (codes == NONE) & (finishes == "stop")]
            failed = ~np.isin(finishes, ["stop", "length", "no_room"])
            lost = [f"{each.mean():.0%}" for each in (*unanswered, failed)]
            correlation = theory.error_correlation(codes)
            rho = "" if correlation is None else f"{correlation:.2f}"
            rows.append([window.tokens, size, with_error(debate), *against_vote, *lost, rho])
    header = ["Accuracy", "Vote", "Debate less vote", "Cut off", "No room", "Unparsed", "Failed", "ρ"]
    print_table(["Window", "Agents", *header], rows)


def report_choices(recording, choices):
    """`choices` is splits by rules by windows."""
    sizes, rows = np.array(recording.setup.sizes), []
    for at, name in enumerate(RULES):
        counts = [np.bincount(column) for column in choices[:, at].T]
        rows.append([name, *(f"{sizes[each.argmax()]} ({each.max() / each.sum():.0%})" for each in counts)])
    print_table(["Commonest size, at a window of", *recording.setup.windows], rows)


def report(recording, labels, splits):
    rng, questions, accuracy = np.random.default_rng(0), len(recording.questions), recording.accuracy()
    print(f"REPLAYED: {recording.setup.model}, {questions} questions. Points, ± the standard error over questions.")
    weights = bootstrap_weights(questions, rng)
    report_grid(recording, weights)

    budgets, runs = [parse_tokens(label, "--budgets") for label in labels], []
    for seen, unseen in splits_of(questions, splits, rng):
        choices, spent = choose(recording, seen, budgets)
        runs.append((choices, spent, regrets(accuracy, unseen, choices, weights)))
    choices, spent, lost = map(np.array, zip(*runs, strict=True))
    for at, label in enumerate(labels):
        report_regret(label, lost[:, :, at], spent[:, at])
        report_choices(recording, choices[1:, at])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?", type=Path, default=RECORDED)
    parser.add_argument("--budgets", type=lambda text: text.split(","), default=["16k", "1M"])
    parser.add_argument("--splits", type=int, default=30, help="random splits, besides the paper's")
    args = parser.parse_args()
    if args.splits < 1:
        parser.error("--splits must be 1 or more")
    report(Recording.read(args.recording), args.budgets, args.splits)


if __name__ == "__main__":
    main()
