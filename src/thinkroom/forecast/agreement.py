"""How a model spreads its answers to one question, pooled over questions and blind to which answer is right.

Each question's answers follow a Pitman-Yor urn. Urns differ in their chance that two samples disagree, whose logit
is normal around a line in reply length, and in their family: few possible answers, or ever new ones.
"""

import numpy as np
from scipy.special import expit, gammaln

from thinkroom.forecast.probe import Floats, Ints

UNSEEN = 4
"""Answers that a question may repeat although the probe never saw them. All others are scattered: they never recur."""
_LOGITS = np.arange(-7.0, 3.1, 0.5)
_ROUNDS = 25
_PRIOR_QUESTIONS = 4.0
"""The weight, in questions, of the starting values."""
_START_SPREAD = 1.5


def _urns() -> tuple[Floats, Ints, Floats, Floats]:
    """Logit of disagreement, family, discount and strength of each urn."""
    urns: list[tuple[float, int, float, float]] = []
    for logit in _LOGITS.tolist():
        same = 1 - expit(logit)
        for family, options in enumerate((2, 4)):
            if same > 1 / options + 0.01:
                weight = (1 - same) / (same * options - 1)
                urns.append((logit, family, -weight, weight * options))
        urns += [(logit, family, d, (1 - d) / same - 1) for family, d in ((2, 0.0), (3, 0.5))]
    logit, families, discount, strength = np.array(urns).T
    return logit, families.astype(np.int64), discount, strength


_LOGIT, _FAMILY, _DISCOUNT, _STRENGTH = _urns()


def urn_posterior(counts: Ints, length: Floats) -> Floats:
    """Questions by urns, under the prior that EM fits to all the questions."""
    likelihood = _likelihood(counts)
    design = np.column_stack([np.ones(len(counts)), length])
    line, spread, families = np.array([-1.5, 0.0]), _START_SPREAD, np.full(4, 0.25)
    for _ in range(_ROUNDS):
        level = np.exp(-0.5 * ((_LOGIT - (design @ line)[:, None]) / spread) ** 2) + 1e-4
        share = families[_FAMILY] / np.bincount(_step(), families[_FAMILY])[_step()]
        posterior = likelihood * level * share
        posterior /= posterior.sum(1, keepdims=True)
        ridge = np.diag([0.0, _PRIOR_QUESTIONS / 2])
        line = np.linalg.solve(design.T @ design + ridge, design.T @ (posterior @ _LOGIT))
        scatter = (posterior * (_LOGIT - (design @ line)[:, None]) ** 2).sum()
        spread = np.sqrt((scatter + _PRIOR_QUESTIONS * _START_SPREAD**2) / (len(counts) + _PRIOR_QUESTIONS))
        families = np.bincount(_FAMILY, posterior.sum(0)) + _PRIOR_QUESTIONS / 4
    return np.asarray(posterior)


def draw_shares(counts: Ints, kept: Ints, posterior: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """Questions by draws by answers: the true share of each kept answer, then of the unseen ones.

    `kept` holds the counts of the answers to follow. What the shares leave of 1 is scattered.
    """
    strata = (np.arange(draws) + rng.random((len(counts), draws))) / draws
    urn = np.array([np.searchsorted(row, at) for row, at in zip(posterior.cumsum(1), strata, strict=True)])
    urn = rng.permuted(np.minimum(urn, len(_LOGIT) - 1), axis=1)
    discount, strength = _DISCOUNT[urn], _STRENGTH[urn]
    kinds = (counts > 0).sum(1)[:, None]
    seen = rng.standard_gamma(np.where(kept[:, None] > 0, kept[:, None] - discount[..., None], 0))
    dropped = (counts.sum(1) - kept.sum(1))[:, None] - discount * (kinds - (kept > 0).sum(1)[:, None])
    rest = rng.standard_gamma(np.maximum(strength + discount * kinds, 0))
    rest = np.where(kinds == 0, 1.0, rest)
    total = seen.sum(2) + rest + rng.standard_gamma(np.maximum(dropped, 0)) + 1e-300
    unseen = np.empty((*urn.shape, UNSEEN))
    for slot in range(UNSEEN):
        piece = rng.beta(1 - discount, np.maximum(strength + discount * (kinds + slot + 1), 1e-9))
        unseen[..., slot], rest = rest * piece, rest * (1 - piece)
    return np.asarray(np.concatenate([seen, unseen], axis=2) / total[..., None])


def _step() -> Ints:
    return np.searchsorted(_LOGITS, _LOGIT)


def _likelihood(counts: Ints) -> Floats:
    """The chance of each question's pattern of repeats under each urn, up to a factor per question."""
    sizes, kinds = counts.sum(1), (counts > 0).sum(1)
    most = max(2, int(sizes.max()))
    steps = np.arange(1, most + 1)[:, None]
    new = np.log(np.maximum(_STRENGTH + _DISCOUNT * steps, 1e-12))
    new = np.vstack([np.zeros((2, len(_LOGIT))), new.cumsum(0)])
    repeat = np.vstack([np.zeros(len(_LOGIT)), gammaln(steps - _DISCOUNT) - gammaln(1 - _DISCOUNT)])
    log = new[kinds] - gammaln(_STRENGTH + np.maximum(sizes, 1)[:, None]) + gammaln(_STRENGTH + 1)
    for column in counts.T:
        log += repeat[column]
    return np.asarray(np.exp(log - log.max(1, keepdims=True)))
