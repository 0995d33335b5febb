"""Questions with several right answers, which vote apart. See "Several right answers" in docs/forecasting.md."""

import numpy as np

from thinkroom.forecast.answer_patterns import RIGHT_PATTERNS
from thinkroom.forecast.posterior import EPSILON, PosteriorDraws, draw_columns
from thinkroom.forecast.probe import RIGHT, Floats, Ints

TRACKED_RIGHTS = 6
"""How many of a question's right answers get a slot. Rarer ones seldom win a vote, and count as scattered."""
_EM_STEPS = 100
"""For the mixture of patterns, which has few parts and settles within these."""
_PSEUDO_QUESTIONS = 0.05
"""Added to each pattern's expected count of questions, so that no pattern is ruled out."""


def with_several_right_answers(by_skill: PosteriorDraws, right: Ints, rng: np.random.Generator) -> PosteriorDraws:
    """Divide the skill model's one right slot among a question's right answers, whose slots follow the wrong ones.

    `right` holds the votes for each right answer, questions by groups, the largest first.
    """
    pattern = draw_columns(_pattern_posterior(right), by_skill.weight.shape[1], rng)
    among_rights = RIGHT_PATTERNS.draw_shares(pattern, right, right[:, :TRACKED_RIGHTS], rng)
    skill = by_skill.shares[..., RIGHT]
    shares = np.dstack([by_skill.shares, skill[..., None] * among_rights])
    shares[..., RIGHT] = 0

    is_right = np.dstack([np.zeros(by_skill.shares.shape), np.ones(among_rights.shape)])
    scattered_and_right = skill * (1 - among_rights.sum(2))
    scattered = 1 - shares.sum(2)
    return PosteriorDraws(
        shares=shares,
        pooled_chance_right=is_right,
        own_chance_right=is_right,
        weight=by_skill.weight,
        log_evidence=by_skill.log_evidence,
        scattered_chance_right=np.clip(scattered_and_right / np.maximum(scattered, EPSILON), 0, 1),
    )


def _pattern_posterior(right: Ints) -> Floats:
    """Fit the mixture of patterns by EM, and return each question's posterior, questions by patterns."""
    log_likelihood = RIGHT_PATTERNS.log_likelihood(right)
    likelihood = np.exp(log_likelihood - log_likelihood.max(1, keepdims=True))
    mixture = np.ones(len(RIGHT_PATTERNS))
    for _ in range(_EM_STEPS):
        posterior = likelihood * mixture
        posterior /= posterior.sum(1, keepdims=True)
        mixture = posterior.sum(0) + _PSEUDO_QUESTIONS
    return np.asarray(posterior)
