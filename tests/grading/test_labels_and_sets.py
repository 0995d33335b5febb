import pytest

import thinkroom
from tests.support.tasks import QUEUES, graded, voted
from thinkroom.core.question import Question
from thinkroom.grading.detection import detect_kind
from thinkroom.grading.labels import LabelAnswers

LABELS = LabelAnswers([*QUEUES, "C", "card", "card_arrival", "spam", "not_spam", "positive", "A-", "A"])
METALS = ["tin", "oak", "iron", "salt and pepper"]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Lost parcel", "lost_parcel"),
        ("Answer: `lost\\_parcel`", "lost_parcel"),
        ("LostParcel.", "lost_parcel"),
        ("**Category:** Billing - charged twice", "billing"),
        ("Answer: 2-day shipping", "2 day shipping"),
        ("Answer: 2 factor auth, since a code is meant", "2 factor auth"),
        ("Answer: C++", "C++"),
        ("The language is C#.", "C#"),
        ("Answer: A-", "A-"),
        ("This one is about card arrival.", "card_arrival"),
        ("It is not spam.", "not_spam"),
        ("It isn't billing. This is a lost parcel.", "lost_parcel"),
        ("billing\n\nThe parcel is not lost, and the card was charged.", "billing"),
        ('{"why": "A card failed", "queue": "billing"}', "billing"),
        ("Positive sentiment.", "positive"),
        ("Answer: the billing queue", "billing"),
        ("Answer: very positive sentiment", "very positive sentiment"),
        ("Answer: very positive", "very positive"),
        ("Answer: not billing", "not billing"),
        ("Answer: billing or spam", "billing or spam"),
        ("Answer: billing, spam", "billing, spam"),
        ("It mentions billing.\nAnswer: other", "other"),
    ],
)
def test_the_label_that_a_reply_gives(reply, answer):
    assert LABELS.find(reply, Question(0)) == answer


@pytest.mark.parametrize(
    ("golds", "kind"),
    [
        (["spam", "ham"] * 3, "label"),
        (["lost_parcel", "wrong_size"], "label"),
        (["2 day shipping", "2 factor auth"], "label"),
        (["C++", "C#"] * 2, "label"),
        (["5 apples", "5 km", "5 km"], "number"),
        (["1", "2"] * 9, "number"),
        (["A", "B"] * 9, "choice"),
        (["A", "B, D", "AC"], "set"),
        (["BAD", "CAFE"], "text"),
        (["[1, 2]", "\\{1\\}"], "math"),
    ],
)
def test_detection(golds, kind):
    assert detect_kind([Question(id, gold=gold) for id, gold in enumerate(golds)]) == kind


def test_recall_and_confusions_are_reported_and_the_plan_keeps_the_labels():
    given = [("C++", "c++"), ("C++", "C#"), ("C++", "C#"), ("C#", "C#"), ("C#", "Java")]
    rows = [{"question": f"#{n}", "answer": gold, "texts": [text]} for n, (gold, text) in enumerate(given)]
    run = thinkroom.run(rows, strategy="single")
    assert run.labels == pytest.approx({"C++": 1 / 3, "C#": 1 / 2})
    assert [(each.gold, each.answer, each.count) for each in run.confusions] == [("C++", "C#", 2), ("C#", None, 1)]
    plan = thinkroom.plan(rows, strategies=["single"])
    assert (plan.task.labels, plan.probes[0].labels) == (["C#", "C++"], run.labels)
    assert plan.answer("New?", lambda prompt: "That must be c++, I think.").answer == "C++"


@pytest.mark.parametrize("gold", ["A, C", "AC", "A and C", ["C", "A"], ["tin", "iron"], [0, 2]])
def test_several_right_options_are_one_set(gold):
    replies = {
        "Answer: C and A": "right",
        "The correct answers are (A) tin, (C) iron. Oak is not.": "right",
        "Answer: \\boxed{AC}": "right",
        "tin, iron": "right",
        "Answer: A": "wrong",
        "Answer: A, B, and C": "wrong",
        "Answer: A or C": "unparsed",
    }
    assert {reply: graded(reply, gold, row={"choices": METALS}).outcome for reply in replies} == replies


def test_any_accepted_gold_is_right_and_they_vote_apart():
    assert [graded(reply, ["Rome", "Roma"]).outcome for reply in ("Roma", "rome", "Milan")] == [
        "right",
        "right",
        "wrong",
    ]
    assert voted(["Rome", "Roma", "Milan", "Milan"], ["Rome", "Roma"]).answer == "Milan"
    assert graded("Rome", ["Rome", "Roma"]).gold == ["Rome", "Roma"]
