"""The model of skill: a question has a chance of the right answer, and its errors fall in a pattern of their own.

The density of that chance is log-linear in a few smooth terms, tilted by reply length (Efron's g-modelling). Errors
come from an urn, or fall on one lure and otherwise scatter. EM fits the mix of patterns, for easy and for hard
questions.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln, expit, logsumexp, softmax

from thinkroom.forecast.probe import RIGHT, Floats, Ints
from thinkroom.forecast.urns import UNSEEN, Draws, Urns, draw_columns

_SKILLS = np.concatenate([[0.002, 0.02], np.linspace(0.05, 0.95, 19), [0.98, 0.998]])
_SHARPNESS = 200.0
"""Each grid point is a Beta density with this weight in samples, so that large probes can move off the grid."""
_URNS = Urns(
    discount=np.array([-1.0, -0.4, -5.0, -2.0, 0.0, 0.0, 0.5]),
    strength=np.array([1.0, 1.2, 15.0, 18.0, 0.3, 1.5, 1.0]),
)
_LURES = np.array([1e-4, 0.1, 0.3, 0.5, 0.7, 0.9])
_RESTRAINT = np.array([0.2, 0.2, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5])
"""The pull of each term towards 0. The first two make a Beta density, and are left nearly free."""
_ROUNDS = 4
_BINS = 12
_FITTED = 14


def draw_by_skill(counts: Ints, kept: Ints, length: Floats, draws: int, rng: np.random.Generator) -> Draws:
    right, wrong = counts[:, RIGHT, None], counts[:, RIGHT + 1 :]
    errors = wrong.sum(1, keepdims=True)
    yes, no = _SKILLS * _SHARPNESS, (1 - _SKILLS) * _SHARPNESS
    patterns = np.hstack([_URNS.log_likelihood(wrong), _lure_log_likelihood(wrong)])
    posterior, evidence = _fit(betaln(yes + right, no + errors) - betaln(yes, no), patterns, length)

    level, pattern = np.divmod(draw_columns(posterior.reshape(len(counts), -1), draws, rng), patterns.shape[1])
    skill = rng.beta(yes[level] + right, no[level] + errors)[..., None]
    urn = np.minimum(pattern, len(_URNS.discount) - 1)
    spread = _URNS.draw_shares(urn, wrong, kept[:, RIGHT + 1 :], rng)
    lure = _LURES[np.maximum(pattern - urn - 1, 0)]
    seen = (wrong.max(1, initial=0)[:, None] > 1) | (
        rng.random(lure.shape) < errors * lure / (1 - lure + errors * lure)
    )
    spread[pattern > urn] = 0
    spread[..., 0] += (pattern > urn) * lure * seen
    spread[..., -UNSEEN] += (pattern > urn) * lure * ~seen

    shares = np.concatenate([skill, (1 - skill) * spread], axis=2)
    known = np.zeros(shares.shape)
    known[..., RIGHT] = 1
    return Draws(shares, _pooled(shares, known), known, np.full(level.shape, 1 / draws), evidence - _FITTED)


def _lure_log_likelihood(wrong: Ints) -> Floats:
    errors, most = wrong.sum(1)[:, None], wrong.max(1, initial=0)[:, None]
    repeated = most * np.log(_LURES) + (errors - most) * np.log1p(-_LURES)
    distinct = (errors - 1) * np.log1p(-_LURES) + np.log(1 - _LURES + errors * _LURES)
    return np.where((wrong > 1).sum(1)[:, None] > 1, -1e4, np.where(most > 1, repeated, distinct))


def _fit(skills: Floats, patterns: Floats, length: Floats) -> tuple[Floats, float]:
    """The posterior, questions by skills by patterns, and the log chance of the fit. Both inputs are log chances."""
    p, width = _SKILLS, np.gradient(_SKILLS)
    shape = np.array([np.log(p) * 3, np.log1p(-p) * 3, p < 0.01, p > 0.99, p * 3, p * (1 - p) * 10])
    tilt = np.array([p, 4 * p * (1 - p)])
    likelihood = np.exp(patterns - patterns.max(1, keepdims=True))
    easy = expit(6 * (p - 0.5))[:, None]

    def log_prior(values: Floats) -> Floats:
        log = np.log(width) + values[:-2] @ shape + length[:, None] * (values[-2:] @ tilt)
        return np.asarray(log - logsumexp(log, axis=1, keepdims=True))

    def surprise(values: Floats, data: Floats) -> tuple[float, Floats]:
        prior = log_prior(values)
        pull = np.exp(prior) - softmax(prior + data, axis=1)
        slope = np.concatenate([shape @ pull.sum(0), tilt @ (length @ pull)])
        fit = np.sum(logsumexp(prior + data, axis=1))
        return float(_RESTRAINT @ np.log1p(values**2 / 2) - fit), slope + 2 * _RESTRAINT * values / (2 + values**2)

    values, mixes = np.zeros(len(shape) + len(tilt)), np.full((2, patterns.shape[1]), 1 / patterns.shape[1])
    for _ in range(_ROUNDS):
        data = skills + np.log(likelihood @ (easy * mixes[0] + (1 - easy) * mixes[1]).T)
        values = minimize(surprise, values, (data,), "L-BFGS-B", jac=True, options={"ftol": 1e-6}).x
        log = log_prior(values) + skills
        level = np.exp(log - log.max(1, keepdims=True))
        sides = [(level @ side) * likelihood for side in (easy, 1 - easy)]
        for _ in range(25):
            total = (sides[0] @ mixes[0] + sides[1] @ mixes[1])[:, None]
            mixes = mixes * [(side / total).sum(0) for side in sides] + 0.05
            mixes /= mixes.sum(1, keepdims=True)
    joint = level[..., None] * (easy * mixes[0] + (1 - easy) * mixes[1]) * likelihood[:, None]
    return joint, float(np.log(joint.sum((1, 2))).sum() + log.max(1).sum() + patterns.max(1).sum())


def _pooled(shares: Floats, known: Floats) -> Floats:
    """How often an answer is right, over all the draws in which it and its strongest rival have such shares."""
    ranked = np.sort(shares, axis=2)
    rival = np.where(shares == ranked[..., -1:], ranked[..., -2:-1], ranked[..., -1:])
    own, other = (np.minimum(np.sqrt(part) * _BINS, _BINS - 1).astype(np.int64) for part in (shares, rival))
    cell = ((own * _BINS + other) * 2 + (shares > rival)).ravel()
    weight = shares.ravel()  # an answer matters as often as it is given
    chance = np.bincount(cell, weight * known.ravel()) / (np.bincount(cell, weight) + 1e-300)
    return np.asarray(chance[cell].reshape(shares.shape))
