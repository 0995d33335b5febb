"""Rules that choose a group size for each window. Each takes the evidence and a budget in tokens, and returns its
choices (as places in `sizes`) and the tokens that it used. Ties go to the smaller group.

The paper names its baselines without their equations, so all but the two fixed sizes are rebuilt.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import xlogy
from scipy.stats import binom

from thinkroom import theory
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.probe import Probe
from thinkroom.forecast.reading import forecast_debate
from thinkroom.forecast.reading_setup import Reading, ReadingSetup
from thinkroom.forecast.result import ProbedVariant
from thinkroom.forecast.revision import Revised, fit_reviser
from thinkroom.forecast.synergy import effective_size
from thinkroom.forecast.vote_forecaster import VoteForecaster
from thinkroom.forecast.voting import forecast_vote
from thinkroom.strategies.debate import PROBED_AGENTS

SWEEP_SAMPLES, PROBE_SAMPLES = 6, 4
SWEEP_CAPS = 2.0 ** np.arange(-6, 2)
"""As multiples of the debate's cap: 32 to 4096 in the paper's grid."""


def probe_revisions(question, drafts, revisions, cap):
    """The probe's revisions of one question, as the forecaster takes them.

    `drafts` has the codes of a group of three. `revisions` has, for its first agents, the new code, the tokens
    written, and whether the cap cut the reply off.
    """
    calls = []
    for agent, (code, tokens, cut_off) in enumerate(revisions):
        read = tuple(drafts[peer] for peer in range(PROBED_AGENTS) if peer != agent)
        calls.append(Revised(question, drafts[agent], read, code, tokens, cap, cut_off))
    return calls


def is_revised(question):
    """Three questions in ten, as in a default plan of 200."""
    return question % 10 in (0, 3, 6)


@dataclass(frozen=True)
class Evidence:
    """All that a rule could buy. Arrays start with the calibration questions, which a rule buys in order."""

    sizes: list[int]
    windows: list[theory.Window]
    credit: np.ndarray
    """By sizes and windows, from real debates."""
    debate_usage: np.ndarray
    """What each of those took. The last axis of every usage is the tokens read and the tokens written."""
    caps: np.ndarray
    sweep: np.ndarray
    """Answer codes by caps and samples."""
    sweep_usage: np.ndarray
    probe: Probe
    prompt: np.ndarray
    revised: list
    probe_usage: np.ndarray
    """Of a question's drafts and revisions."""
    instructions: float = 0.0
    label: float = 0.0
    """The tokens that head each message in a prompt."""
    price_ratio: float = 1.0
    """A written token's price over a read token's. Budgets and costs are counted in written tokens."""
    our_choices: dict = field(default_factory=dict)
    """A cache of what our rule chose, by the number of questions that it bought."""

    def priced(self, usage):
        return usage @ [1 / self.price_ratio, 1]

    @property
    def debate_tokens(self):
        return self.priced(self.debate_usage)

    @property
    def sweep_tokens(self):
        return self.priced(self.sweep_usage)

    @property
    def probe_tokens(self):
        return self.priced(self.probe_usage)

    def counted(self):
        """The windows with the mean message as it is really read, which is shorter than its limit."""
        message = max(1.0, self.probe.cost(self.windows[0].message).mean()) + self.label
        return [replace(window, message=message) for window in self.windows]

    def rooms(self):
        return np.array([window.room(self.sizes) for window in self.counted()]).T


def afford(costs, budget):
    """How many questions the budget buys, one at least, and their cost."""
    total = costs.reshape(len(costs), -1).sum(1).cumsum()
    bought = max(1, int(np.searchsorted(total, budget, side="right")))
    return bought, float(total[bought - 1])


def best(scores):
    return np.round(scores, 9).argmax(0)


def single(evidence, budget):
    return np.zeros(len(evidence.windows), int), 0.0


def largest(evidence, budget):
    return np.full(len(evidence.windows), len(evidence.sizes) - 1), 0.0


def empirical_argmax(evidence, budget):
    bought, spent = afford(evidence.debate_tokens, budget)
    return best(evidence.credit[:bought].mean(0)), spent


def quadratic_surface(evidence, budget):
    bought, spent = afford(evidence.debate_tokens, budget)
    n, w = np.meshgrid(evidence.sizes, np.log([window.tokens for window in evidence.windows]), indexing="ij")
    terms = np.stack([n**0, n, w, n * n, n * w, w * w], -1)
    weights, *_ = np.linalg.lstsq(terms.reshape(-1, 6), evidence.credit[:bought].mean(0).ravel())
    return best(terms @ weights), spent


def successive_halving(evidence, budget):
    """Each window and each round has an equal share. Survivors go on to new questions and keep their old scores."""
    choices, spent, rounds = [], 0.0, math.ceil(math.log2(len(evidence.sizes)))
    for column in range(len(evidence.windows)):
        alive, used = np.arange(len(evidence.sizes)), 0
        for _ in range(rounds):
            if used < len(evidence.credit):
                share = budget / len(evidence.windows) / rounds
                bought, cost = afford(evidence.debate_tokens[used:, alive, column], share)
                used, spent = used + bought, spent + cost
            ranked = np.argsort(-evidence.credit[:used, alive, column].mean(0), kind="stable")
            alive = np.sort(alive[ranked[: math.ceil(len(alive) / 2)]])
        choices.append(alive[0])
    return np.array(choices), spent


def difficulty_mixture(evidence, budget):
    """At each cap, questions are easy or hard (by maximum likelihood), and a majority of independent votes decides."""
    bought, spent = afford(evidence.sweep_tokens, budget)
    samples, levels = evidence.sweep.shape[2], np.linspace(0, 1, 26)
    share, easy, hard = (part.reshape(-1, 1) for part in np.meshgrid(levels, levels, levels))
    hits, sizes = np.arange(samples + 1), np.array(evidence.sizes)
    chances = share * binom.pmf(hits, samples, easy) + (1 - share) * binom.pmf(hits, samples, hard)

    def majority(chance):
        return (binom.sf(sizes // 2, sizes, chance) + binom.sf((sizes - 1) // 2, sizes, chance)) / 2

    by_cap = []
    for right in (evidence.sweep[:bought] == 0).sum(2).T:
        fit = xlogy(np.bincount(right, minlength=samples + 1), chances).sum(1).argmax()
        by_cap.append(share[fit] * majority(easy[fit]) + (1 - share[fit]) * majority(hard[fit]))
    by_size = zip(np.log1p(evidence.rooms()), np.transpose(by_cap), strict=True)
    return best([np.interp(rooms, np.log1p(evidence.caps), curve) for rooms, curve in by_size]), spent


def _swept(evidence, budget):
    """Accuracy by cap, the correlation of errors, the strongest wrong answer's share, and their cost."""
    bought, spent = afford(evidence.sweep_tokens, budget)
    sweep = evidence.sweep[:bought]
    correlation = max(0, theory.error_correlation(sweep[:, -1]) or 0)
    return (sweep == 0).mean((0, 2)), correlation, theory.strongest_error_share(sweep[:, -1]) or 0, spent


def star_exponent(evidence, budget, least=0.0):
    """Ability is a power of the room, with the slope of the sweep on logarithmic axes."""
    accuracy, correlation, _, spent = _swept(evidence, budget)
    some = accuracy > least * accuracy.max()
    exponent = np.polyfit(np.log(evidence.caps[some]), np.log(accuracy[some]), 1)[0] if some.sum() > 1 else 1
    votes = np.sqrt(effective_size(evidence.sizes, correlation))[:, None]
    return best(evidence.rooms() ** max(exponent, 1e-6) * votes), spent


def learned_exponent(evidence, budget):
    """The same, refitted on the caps at which an agent is worth using: those past half of its best accuracy."""
    return star_exponent(evidence, budget, least=0.5)


def fitted_agent(evidence, budget):
    """The theory's agent, from as much of the sweep as the budget buys, and what that costs."""
    accuracy, correlation, share, spent = _swept(evidence, budget)
    return theory.Agent(theory.fit_gain_curve(evidence.caps, accuracy), correlation, share), spent


def closed_form(evidence, budget, merit="synergy"):
    """The paper's rule: the size with the most synergy."""
    agent, spent = fitted_agent(evidence, budget)
    groups = [[theory.forecast_group(agent, window, size) for window in evidence.counted()] for size in evidence.sizes]
    return best([[getattr(group, merit) for group in row] for row in groups]), spent


def closed_form_by_accuracy(evidence, budget):
    return closed_form(evidence, budget, merit="accuracy")


def forecast(evidence, budget):
    """Our rule: the size with the highest accuracy in the forecast that `thinkroom plan` makes."""
    bought, spent = afford(evidence.probe_tokens, budget)
    if bought not in evidence.our_choices:
        evidence.our_choices[bought] = _best_by_forecast(evidence, bought)
    return evidence.our_choices[bought], spent


def _best_by_forecast(evidence, bought):
    variant, reviser = probed(evidence, bought), reviser_of(evidence, bought)
    return best(forecast_grid(evidence, [variant], reviser))


def probed(evidence, bought):
    """The drafts of the first questions, as the forecaster takes them."""
    probe = Probe(evidence.probe.answers[:bought], evidence.probe.tokens[:bought])
    return ProbedVariant(VoteForecaster(probe, 2 * max(evidence.sizes)), evidence.prompt[:bought])


def reviser_of(evidence, bought):
    probe = Probe(evidence.probe.answers[:bought], evidence.probe.tokens[:bought])
    return fit_reviser(probe, [call for call in evidence.revised if call.question < bought])


def forecast_grid(evidence, variants, reviser):
    """The forecast accuracy, by the evidence's sizes and windows, of debates whose agents take the variants in turn."""
    reading = Reading(reviser, evidence.instructions, measured=frozenset({(PROBED_AGENTS, 2)}))
    team = tuple(range(len(variants)))

    def accuracy(size, window):
        if size == 1:
            room = min(window.cap, window.tokens - variants[0].prompt_tokens.mean())
            return forecast_vote(variants, 0, StopRule.at_lead(1, None), max(1, int(room))).accuracy
        setup = ReadingSetup(variants, team, reading, int(window.cap), int(window.message), int(window.tokens))
        return forecast_debate(setup, size, rounds=1).accuracy

    return np.transpose([[accuracy(size, window) for size in evidence.sizes] for window in evidence.windows])


def frugal_forecast(evidence, budget):
    """Our rule on at most a quarter of what the sweep takes from the same budget."""
    return forecast(evidence, afford(evidence.sweep_tokens, budget)[1] / 4)


RULES = {
    "our rule": forecast,
    "our rule, quarter of the sweep": frugal_forecast,
    "closed form": closed_form,
    "closed form, by accuracy": closed_form_by_accuracy,
    "learned exponent": learned_exponent,
    "star exponent": star_exponent,
    "difficulty mixture": difficulty_mixture,
    "quadratic surface": quadratic_surface,
    "empirical argmax": empirical_argmax,
    "successive halving": successive_halving,
    "smallest group": single,
    "largest group": largest,
}


def regret(choices, held_out):
    """Points lost against the best size in hindsight, averaged over windows. `held_out` is sizes by windows."""
    return 100 * float(np.mean(held_out.max(0) - held_out[choices, np.arange(len(choices))]))
