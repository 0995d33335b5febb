"""Regret for teams of two models (the paper's Table 12), on SIMULATED debates of real drafts.

The best choice in hindsight is among the mixed groups and each model's own groups. The paper's baselines choose a size
for the mixed team alone. The rules that are marked "any team" may drop a model.
"""

import argparse
from dataclasses import replace

import banks
import debate_rules as rules
import debate_study as study
import numpy as np
from debate_grid import add_grid_flags, print_table
from debate_simulator import WORLDS, Simulator

from thinkroom import theory

BUDGET = 1_000_000
TASKS = ("gpqa_diamond", "math500")
MIXED_ONLY = (
    "learned exponent",
    "star exponent",
    "difficulty mixture",
    "quadratic surface",
    "empirical argmax",
    "successive halving",
    "smallest group",
    "largest group",
)


class TeamEvidence:
    """What a rule could buy of the mixed team, and of each member. Choices are places in `options`."""

    def __init__(self, mixed, members):
        self.mixed, self.members = mixed, members
        self.options = [((0, 1), size) for size in mixed.sizes]
        for member, evidence in enumerate(members):
            self.options += [((member,), size) for size in evidence.sizes]

    def side_by_side(self, name):
        """One array of the mixed team's evidence and of each member's, joined along the options."""
        return np.concatenate([getattr(evidence, name) for evidence in (self.mixed, *self.members)], 1)


def our_rule(team, budget):
    """Each member's probe and the mixed team's revisions, on as many questions as the budget buys of all three."""
    bought, _ = rules.afford(sum(evidence.probe_tokens for evidence in (team.mixed, *team.members)), budget)
    variants = [rules.probed(evidence, bought) for evidence in team.members]
    grids = [rules.forecast_grid(team.mixed, variants, rules.reviser_of(team.mixed, bought))]
    for evidence, variant in zip(team.members, variants, strict=True):
        grids.append(rules.forecast_grid(evidence, [variant], rules.reviser_of(evidence, bought)))
    return rules.best(np.concatenate(grids))


def closed_form(team, budget, gate):
    """`theory.best_team`, from a sweep of each member on the same questions."""
    bought, _ = rules.afford(sum(evidence.sweep_tokens for evidence in team.members), budget)
    agents = [rules.fitted_agent(each, each.sweep_tokens[:bought].sum())[0] for each in team.members]
    between = theory.error_correlation(*(evidence.sweep[:bought, -1] for evidence in team.members))
    largest = max(team.mixed.sizes)
    choices = []
    for window in team.mixed.counted():
        chosen = theory.best_team(agents, window, max(0, between or 0), max_size=largest, gate=gate)
        choices.append(team.options.index((chosen.members, chosen.group.size)))
    return choices


def empirical_argmax(team, budget):
    everything = replace(team.mixed, credit=team.side_by_side("credit"), debate_usage=team.side_by_side("debate_usage"))
    return rules.empirical_argmax(everything, budget)[0]


def choose(team, budget):
    """Each rule's choices, by its name."""
    return {
        "our rule, any team": our_rule(team, budget),
        "best_team, any team": closed_form(team, budget, gate=True),
        "empirical argmax, any team": empirical_argmax(team, budget),
        "best_team, no gate": closed_form(team, budget, gate=False),
        **{name: rules.RULES[name](team.mixed, budget)[0] for name in MIXED_ONLY},
    }


def regrets(world, args):
    """Each rule's regret in a world of two banks, and the share of windows in which the mixed team is best."""
    windows, (seen, unseen) = study.windows_of(world, args), study.split(world)
    largest = max(2, *args.sizes)
    own_sizes, mixed_sizes = list(range(1, largest + 1)), list(range(2, largest + 1, 2))
    parts = [(world, mixed_sizes), (world.alone(0), own_sizes), (world.alone(1), own_sizes)]
    mixed, *members = [study.gather(part, seen, sizes, windows) for part, sizes in parts]
    held_out = np.concatenate([study.held_out_accuracy(part, unseen, sizes, windows) for part, sizes in parts])
    choices = choose(TeamEvidence(mixed, members), BUDGET * study.unit_of(world))
    mixing_wins = np.mean(held_out.argmax(0) < len(mixed_sizes))
    return {name: rules.regret(chosen, held_out) for name, chosen in choices.items()}, mixing_wins


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_grid_flags(parser)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    pairs = []
    for task in TASKS:  # neighbours in the alphabet, so that no bank is in two pairs
        loaded = list(banks.load(f"*{task}", together=True).values())
        pairs += zip(loaded[::2], loaded[1::2], strict=False)
    print(f"SIMULATED debates of {len(pairs)} pairs. Regret in points; ± is the standard error over pairs.")
    runs = [[regrets(Simulator(pair, habits, rng), args) for habits in WORLDS.values()] for pair in pairs]
    names = list(runs[0][0][0])
    lost = np.array([[list(by_rule.values()) for by_rule, _ in by_world] for by_world in runs])
    rows = []
    for at, name in enumerate(names):
        means = [*lost[:, :, at].mean(0), lost[:, :, at].mean()]
        behind = banks.mean_and_error((lost[:, :, at] - lost[:, :, 0]).mean(1)) if at else ""
        rows.append([name, *(f"{mean:.2f}" for mean in means), behind])
    print_table(["Rule, at 1M tokens", *WORLDS, "all", "Behind our rule"], rows)
    print(f"\nThe mixed team is best in {np.mean([[wins for _, wins in row] for row in runs]):.0%} of the windows.")


if __name__ == "__main__":
    main()
