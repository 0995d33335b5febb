import numpy as np
import pytest

from thinkroom.forecast.lengths import fit_lengths
from thinkroom.forecast.missing_answers import draw_missing
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Probe

SHAPE = (2000, 6)


def test_simulated_lengths_have_the_planted_spread_within_and_between_questions():
    rng = np.random.default_rng(0)
    true_mean = rng.normal(7, 0.5, SHAPE[0])
    probe = Probe(np.full(SHAPE, RIGHT), np.exp(rng.normal(true_mean[:, None], 0.4, SHAPE)))
    logs = np.log(fit_lengths(probe).draw(np.zeros((SHAPE[0], 8, 20)), rng))
    within = logs.var(2, ddof=1).mean()
    between = logs.mean(2).var() - within / 20
    assert (logs.mean(), within**0.5, between**0.5) == pytest.approx((7, 0.4, 0.5), abs=0.03)


def test_questions_that_do_not_differ_are_shrunk_to_one_mean():
    rng = np.random.default_rng(1)
    probe = Probe(np.full(SHAPE, RIGHT), np.exp(rng.normal(7, 0.4, SHAPE)))
    logs = np.log(fit_lengths(probe).draw(np.zeros((SHAPE[0], 4, 100)), rng))
    assert logs.mean((1, 2)).std() < 0.25 * np.log(probe.tokens).mean(1).std()


@pytest.mark.parametrize("shift", [-0.3, 0.0, 0.3])
def test_rare_answers_are_simulated_as_much_longer_as_they_were(shift):
    rng = np.random.default_rng(2)
    answers = np.tile([RIGHT] * 15 + [1], (500, 1))
    probe = Probe(answers, np.exp(rng.normal(7 + shift * answers, 0.4)))
    rarity = np.broadcast_to([0, 1 - 1 / 15], (500, 20, 2))
    common, rare = np.log(fit_lengths(probe).draw(rarity, rng)).mean((0, 1))
    assert rare - common == pytest.approx(shift, abs=0.05)


def test_equal_lengths_stay_equal():
    model = fit_lengths(Probe.of([[0, 1], [NO_ANSWER], [0]], [[50, 50], [50], [50]]))
    assert (model.draw(np.zeros((3, 2, 4)), np.random.default_rng(0)) == 50).all()
    assert model.standard_scores == pytest.approx(0, abs=1e-9)


def test_rates_of_missing_answers_follow_the_planted_beta_prior():
    rng = np.random.default_rng(3)
    missing = rng.random(SHAPE) < rng.beta(0.24, 1.76, (SHAPE[0], 1))
    probe = Probe(np.where(missing, NO_ANSWER, RIGHT), np.ones(SHAPE))
    picked, _ = draw_missing(probe, np.zeros(SHAPE[0]), (SHAPE[0], 20, 10), rng)
    for misses in range(4):
        assert picked[missing.sum(1) == misses].mean() == pytest.approx((0.24 + misses) / (2 + SHAPE[1]), abs=0.02)


def test_a_missing_answer_takes_the_length_of_one_from_its_own_question_if_it_can():
    answers = [[NO_ANSWER, 0], [NO_ANSWER, NO_ANSWER], [0, 0]]
    probe = Probe.of(answers, [[100, 1], [200, 300], [1, 1]])
    picked, tokens = draw_missing(probe, np.zeros(3), (3, 50, 20), np.random.default_rng(4))
    question = np.nonzero(picked)[0]
    assert [set(tokens[question == index]) for index in range(3)] == [{100}, {200, 300}, {100, 200, 300}]
