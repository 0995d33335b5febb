"""The skill model: a question has a chance of the right answer, its skill, and its errors repeat in some pattern.

The prior density of skill is log-linear in a few smooth terms, and tilted by reply length (Efron's g-modelling). EM
fits one mixture of error patterns for easy questions and one for hard ones. "The skill model" in docs/forecasting.md
gives the equations, and "Constants" there lists the values below.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln, expit

from thinkroom.forecast.answer_patterns import ERROR_PATTERNS
from thinkroom.forecast.posterior import TINY, PosteriorDraws, draw_columns
from thinkroom.forecast.probe import RIGHT, Floats, Ints

_SKILLS = np.concatenate([[0.002, 0.02], np.linspace(0.05, 0.95, 19), [0.98, 0.998]])
"""The grid of skills. It is finer at the ends, for the questions that a model always or never gets right."""
_GRID_CONCENTRATION = 200.0
"""Each grid point is a Beta density with this weight in samples, so that a large probe can move off the grid."""

_SHAPE_TERMS = np.array(
    [
        np.log(_SKILLS) * 3,
        np.log1p(-_SKILLS) * 3,
        np.isclose(_SKILLS, _SKILLS[0]),
        np.isclose(_SKILLS, _SKILLS[-1]),
        _SKILLS * 3,
        _SKILLS * (1 - _SKILLS) * 10,
    ]
)
"""The terms of the log density, terms by skills: those of a Beta density, a spike at each end, a slope and a hump.

The factors set the unit of each coefficient, and so how much `_PENALTIES` restrains it.
"""
_LENGTH_TERMS = np.array([_SKILLS, 4 * _SKILLS * (1 - _SKILLS)])
"""The terms that are multiplied by a question's reply length: a slope and a hump, each running from 0 to 1."""
_PENALTIES = np.array([0.2, 0.2, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5])
"""How hard each coefficient is pulled to 0. The first two make a Beta density, and are left nearly free."""
_TOLERANCE = 1e-6
"""The relative change in the penalised log likelihood at which the search for the coefficients stops."""

_EASY_STEEPNESS = 6
"""How sharply the error patterns change from hard to easy questions: 5% easy at a skill of 0, and 95% at 1."""
_EASY = expit(_EASY_STEEPNESS * (_SKILLS - 0.5))[:, None]
"""The weight of the easy questions' mixture of patterns at each skill, as a column."""
_ROUNDS = 4
"""How many times the density and the mixtures are fitted in turn. A fixed number bounds the time."""
_EM_STEPS = 25
"""The steps of EM for the mixtures in each of those rounds."""
_PSEUDO_QUESTIONS = 0.05
"""Added to each pattern's expected count of questions, so that no pattern is ruled out."""

_SHARE_BINS = 12
"""The bins of an answer's share, within which chances are pooled. More bins mean less bias and more noise."""
_PARAMETERS = 14
"""What Akaike's penalty counts. It is a judgement: the 8 coefficients, and 6 for the mixtures, which overlap much."""


def draw_by_skill(counts: Ints, tracked: Ints, length: Floats, draws: int, rng: np.random.Generator) -> PosteriorDraws:
    """Fit the skill model to a probe, and draw from each question's posterior.

    Args:
        counts: The votes for each answer, questions by codes.
        tracked: The votes for the right answer and for the commonest wrong ones, questions by slots.
        length: Each question's reply length, as a standard score.
        draws: How many draws to make for each question.
        rng: The source of the draws.
    """
    right = counts[:, RIGHT, None]
    wrong = counts[:, RIGHT + 1 :]
    errors = wrong.sum(1, keepdims=True)
    alpha = _SKILLS * _GRID_CONCENTRATION
    beta = (1 - _SKILLS) * _GRID_CONCENTRATION
    by_skill = betaln(alpha + right, beta + errors) - betaln(alpha, beta)
    by_pattern = ERROR_PATTERNS.log_likelihood(wrong)
    posterior, log_likelihood = _fit(by_skill, by_pattern, length)

    cell = draw_columns(posterior.reshape(len(counts), -1), draws, rng)
    point, pattern = np.divmod(cell, by_pattern.shape[1])
    skill = rng.beta(alpha[point] + right, beta[point] + errors)[..., None]
    error_shares = ERROR_PATTERNS.draw_shares(pattern, wrong, tracked[:, RIGHT + 1 :], rng)
    shares = np.concatenate([skill, (1 - skill) * error_shares], axis=2)

    is_right = np.zeros(shares.shape)
    is_right[..., RIGHT] = 1
    return PosteriorDraws(
        shares=shares,
        pooled_chance_right=_pool_by_share(shares, is_right),
        own_chance_right=is_right,
        weight=np.full(cell.shape, 1 / draws),
        log_evidence=log_likelihood - _PARAMETERS,
    )


def _fit(by_skill: Floats, by_pattern: Floats, length: Floats) -> tuple[Floats, float]:
    """Fit the density of skill and the two mixtures of error patterns, in turn.

    Args:
        by_skill: The log chance of each question's grades, questions by skills.
        by_pattern: The log chance of each question's groups of errors, questions by patterns.
        length: Each question's reply length, as a standard score.

    Returns:
        The posterior, not normalised, as questions by skills by patterns; and the log likelihood of the probe.
    """
    patterns = by_pattern.shape[1]
    pattern_likelihood = np.exp(by_pattern - by_pattern.max(1, keepdims=True))
    coefficients = np.zeros(len(_PENALTIES))
    mixtures = np.full((2, patterns), 1 / patterns)
    for _ in range(_ROUNDS):
        log_likelihood = by_skill + np.log(pattern_likelihood @ _pattern_prior(mixtures).T)
        coefficients = _fit_coefficients(coefficients, log_likelihood, length)
        log_skill_weight = _log_skill_prior(coefficients, length) + by_skill
        skill_weight = np.exp(log_skill_weight - log_skill_weight.max(1, keepdims=True))
        mixtures = _fit_mixtures(mixtures, skill_weight, pattern_likelihood)

    joint = skill_weight[..., None] * _pattern_prior(mixtures) * pattern_likelihood[:, None]
    # Both factors were divided by each question's maximum, which the log likelihood must have back.
    total = np.log(joint.sum((1, 2))).sum() + log_skill_weight.max(1).sum() + by_pattern.max(1).sum()
    return joint, float(total)


def _log_skill_prior(coefficients: Floats, length: Floats) -> Floats:
    """Return the log prior chance of each grid point, questions by skills."""
    of_shape = coefficients[: len(_SHAPE_TERMS)]
    of_length = coefficients[len(_SHAPE_TERMS) :]
    log_width = np.log(np.gradient(_SKILLS))
    log_mass = log_width + of_shape @ _SHAPE_TERMS + length[:, None] * (of_length @ _LENGTH_TERMS)
    return np.asarray(log_mass - _log_total(log_mass))


def _log_total(log_values: Floats) -> Floats:
    """Return the log of each row's sum, as a column. SciPy's `logsumexp` takes several times as long."""
    largest = log_values.max(1, keepdims=True)
    return np.asarray(largest + np.log(np.exp(log_values - largest).sum(1, keepdims=True)))


def _pattern_prior(mixtures: Floats) -> Floats:
    """Return the prior chance of each error pattern, skills by patterns, from the easy and the hard mixture."""
    easy, hard = mixtures
    return np.asarray(_EASY * easy + (1 - _EASY) * hard)


def _fit_coefficients(start: Floats, log_likelihood: Floats, length: Floats) -> Floats:
    """Return the coefficients that maximise the penalised likelihood. `log_likelihood` is questions by skills."""

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        log_prior = _log_skill_prior(coefficients, length)
        log_joint = log_prior + log_likelihood
        log_marginal = _log_total(log_joint)
        # In an exponential family, the gradient is each term's prior mean less its posterior mean.
        excess = np.exp(log_prior) - np.exp(log_joint - log_marginal)
        gradient = np.concatenate([_SHAPE_TERMS @ excess.sum(0), _LENGTH_TERMS @ (length @ excess)])

        penalty = _PENALTIES @ np.log1p(coefficients**2 / 2)
        penalty_gradient = 2 * _PENALTIES * coefficients / (2 + coefficients**2)
        return float(penalty - log_marginal.sum()), gradient + penalty_gradient

    found = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options={"ftol": _TOLERANCE})
    return np.asarray(found.x)


def _fit_mixtures(mixtures: Floats, skill_weight: Floats, pattern_likelihood: Floats) -> Floats:
    """Improve the easy and the hard mixture (2 by patterns) by EM, with the density of skill held fixed.

    `skill_weight` is the prior times the chance of the grades, questions by skills.
    """
    if_easy = (skill_weight @ _EASY) * pattern_likelihood
    if_hard = (skill_weight @ (1 - _EASY)) * pattern_likelihood
    for _ in range(_EM_STEPS):
        easy, hard = mixtures
        total = (if_easy @ easy + if_hard @ hard)[:, None]
        expected_questions = np.array([easy * (if_easy / total).sum(0), hard * (if_hard / total).sum(0)])
        mixtures = expected_questions + _PSEUDO_QUESTIONS
        mixtures /= mixtures.sum(1, keepdims=True)
    return mixtures


def _pool_by_share(shares: Floats, is_right: Floats) -> Floats:
    """Return how often an answer is right, over all questions and draws in which it stands as it does here.

    Answers are pooled by their own share, by that of their strongest rival, and by whether they beat the rival. All
    three arrays are questions by draws by slots.
    """
    ranked = np.sort(shares, axis=2)
    largest = ranked[..., -1:]
    runner_up = ranked[..., -2:-1]
    rival = np.where(shares == largest, runner_up, largest)

    pair = _share_bin(shares) * _SHARE_BINS + _share_bin(rival)
    cell = (pair * 2 + (shares > rival)).ravel()
    weight = shares.ravel()  # an answer matters as often as it is given
    chance = np.bincount(cell, weight * is_right.ravel()) / (np.bincount(cell, weight) + TINY)
    return np.asarray(chance[cell].reshape(shares.shape))


def _share_bin(shares: Floats) -> Ints:
    """Return the bin of each share. Bins are even in the square root, and so finer among small shares."""
    return np.asarray(np.minimum(np.sqrt(shares) * _SHARE_BINS, _SHARE_BINS - 1).astype(np.int64))
