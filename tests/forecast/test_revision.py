import numpy as np
import pytest

from thinkroom.forecast import revision
from thinkroom.forecast.first_drafts import FirstDrafts
from thinkroom.forecast.habits import Habit
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Probe
from thinkroom.forecast.revision import Revised, fit_reviser

SKILLS = np.linspace(0.1, 0.9, 50)


def answers(rng, skill, count):
    return rng.choice(3, count, p=[skill, (1 - skill) / 2, (1 - skill) / 2]).tolist()


@pytest.fixture
def probe():
    rng = np.random.default_rng(0)
    return Probe(np.array([answers(rng, skill, 60) for skill in SKILLS]), rng.lognormal(5, 0.4, (len(SKILLS), 60)))


def revisions(rng, probe, skills, habit):
    """Each of a question's first three drafts is revised after reading the other two."""
    revised = []
    for question, drafts in enumerate(probe.answers[:, :3].tolist()):
        for agent, own in enumerate(drafts):
            read = drafts[:agent] + drafts[agent + 1 :]
            (afresh,) = answers(rng, skills[question], 1)
            revised.append(Revised(question, own, tuple(read), habit(rng, own, read, afresh), 1))
    return revised


def small_probe(questions):
    rng = np.random.default_rng(1)
    skills = rng.beta(1.5, 0.9, questions)
    return rng, skills, Probe(np.array([answers(rng, skill, 4) for skill in skills]), np.ones((questions, 4)))


def misled(rng, own, read, afresh):
    wrong = [answer for answer in read if answer != RIGHT]
    return rng.choice(wrong) if wrong and rng.random() < 0.6 else afresh


@pytest.mark.parametrize(
    ("planted", "share", "habit"),
    [
        (Habit.AFRESH, 1.0, lambda rng, own, read, afresh: afresh),
        (Habit.KEEP, 0.7, lambda rng, own, read, afresh: own if rng.random() < 0.7 else afresh),
        (Habit.RECOGNISE, 0.5, lambda rng, own, read, afresh: RIGHT if RIGHT in read and rng.random() < 0.5 else own),
        (Habit.SILENCE, 0.2, lambda rng, own, read, afresh: NO_ANSWER if rng.random() < 0.2 else afresh),
        (Habit.MISLED_BY_ANY, 0.6, misled),
    ],
)
def test_a_planted_habit_is_recovered_from_four_samples_a_question(planted, share, habit):
    rng, skills, probe = small_probe(2000)
    reviser = fit_reviser(probe, revisions(rng, probe, skills, habit))
    assert reviser.habits.mean(0)[planted] == pytest.approx(share, abs=0.17)
    assert not reviser.is_corrected


def test_a_fit_that_misses_the_fixes_and_breaks_is_corrected_to_them():
    rng, skills, probe = small_probe(12)
    revised = revisions(rng, probe, skills, lambda rng, own, read, afresh: 1 if own == RIGHT else RIGHT)
    is_right = np.array([call.answer == RIGHT for call in revised])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(revision, "_EM_STEPS", 0)  # the fit stays at the prior
        reviser = fit_reviser(probe, revised)
    assert reviser.is_corrected
    assert reviser.chances_right(probe, revised) == pytest.approx(is_right.astype(float), abs=0.01)


def test_errors_on_a_question_of_yes_or_no_are_found_to_agree():
    _, _, probe = small_probe(200)
    yes_or_no = Probe(np.minimum(probe.answers, 1), probe.tokens)
    assert FirstDrafts(yes_or_no).errors_agree > 0.95
    assert FirstDrafts(probe).errors_agree == pytest.approx(0.55, abs=0.1)


def test_the_stretch_is_recovered_through_a_cap(probe):
    wanted = 1.5 * probe.tokens
    revised = [
        Revised(question, RIGHT, (), RIGHT, min(tokens, 200), cap=200, cut_off=tokens > 200)
        for (question, _), tokens in np.ndenumerate(wanted)
    ]
    assert fit_reviser(probe, revised).stretch == pytest.approx(1.5, rel=0.03)


def test_without_revisions_reading_changes_nothing(probe):
    after_errors, alone = fit_reviser(probe, []).chances_right(
        probe, [Revised(40, 1, (1, 1, 1), RIGHT, 1), Revised(40, RIGHT, (), RIGHT, 1)]
    )
    assert after_errors == alone == pytest.approx(probe.accuracy()[40], abs=0.04)
