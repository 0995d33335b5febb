from collections import Counter

import numpy as np
import pytest

from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Probe
from thinkroom.forecast.revision import AFRESH, FOLLOW, RECOGNISE, SILENCE, Revised, Reviser, fit_reviser

SKILLS = np.linspace(0.1, 0.9, 50)


def answers(rng, skill, count):
    return rng.choice(3, count, p=[skill, (1 - skill) / 2, (1 - skill) / 2]).tolist()


@pytest.fixture
def probe():
    rng = np.random.default_rng(0)
    return Probe(np.array([answers(rng, skill, 60) for skill in SKILLS]), rng.lognormal(5, 0.4, (len(SKILLS), 60)))


def test_planted_habits_are_recovered():
    rng = np.random.default_rng(1)
    # The probe is large, since noise in what a model answers afresh passes for copying.
    probe = Probe(np.array([answers(rng, skill, 2000) for skill in SKILLS]), np.ones((len(SKILLS), 2000)))
    planted = {AFRESH: 0.3, FOLLOW: 0.4, RECOGNISE: 0.2, SILENCE: 0.1}
    revised = []
    for question in rng.integers(len(SKILLS), size=8000):
        (afresh,) = answers(rng, SKILLS[question], 1)
        read = answers(rng, rng.random(), 5)  # peers of another skill, so that copying differs from solving afresh
        by_habit = {
            AFRESH: afresh,
            FOLLOW: Counter(read).most_common(1)[0][0],
            RECOGNISE: RIGHT if RIGHT in read else afresh,
            SILENCE: NO_ANSWER,
        }
        habit = rng.choice(list(planted), p=list(planted.values()))
        revised.append(Revised(question, tuple(read), by_habit[habit], 100))
    habits = fit_reviser(probe, revised).habits
    assert habits == pytest.approx([planted.get(habit, 0) for habit in range(len(habits))], abs=0.05)


def test_the_stretch_is_recovered_through_a_cap(probe):
    wanted = 1.5 * probe.tokens
    revised = [
        Revised(question, (), RIGHT, min(tokens, 200), cap=200, cut_off=tokens > 200)
        for (question, _), tokens in np.ndenumerate(wanted)
    ]
    assert fit_reviser(probe, revised).stretch == pytest.approx(1.5, rel=0.03)


def test_without_revisions_reading_changes_nothing(probe):
    reviser = fit_reviser(probe, [])
    assert reviser.chance_right(probe, 40, [1, 1, 1]) == Reviser().chance_right(probe, 40, [])
    assert reviser.chance_right(probe, 40, [1, 1, 1]) == pytest.approx(probe.accuracy()[40], abs=0.03)
