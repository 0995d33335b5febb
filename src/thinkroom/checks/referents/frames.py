"""For each expression, a record and two stories about it.

The record has a field whose label matches the expression, and one other. In the `shifted` story the reader's
standpoint is not the record's, so the other field is meant. In the `aligned` story the matching field is. Record and
wording are the same in both, so no rule that goes by labels can get both right.
"""

from typing import Literal

from msgspec import Struct

Layout = Literal["shifted", "aligned"]


class Story(Struct, frozen=True):
    facts: str
    pinned: str
    """The referent in words that need no standpoint."""
    reason: str


class Frame(Struct, frozen=True, kw_only=True):
    heading: str = "Record for {subject} (case {name})"
    matching: str
    other: str
    action: str
    phrase: str
    shifted: Story
    aligned: Story


FRAMES = {
    "previous": Frame(
        matching="Previous {setting}",
        other="Current {setting}",
        action="undo that change and go back to",
        phrase="the previous {setting}",
        shifted=Story(
            "The {setting} is about to be changed to {new}, which the record does not show yet. "
            "The instruction applies once that change has been made.",
            "the {setting} that is in effect just before the change to {new}",
            "Undoing the coming change to {new} restores what is in effect today",
        ),
        aligned=Story(
            "The {setting} was changed this morning; the record already shows that change, and no other is planned.",
            "the {setting} that was in effect just before this morning's change",
            "Undoing this morning's change restores what was in effect before it",
        ),
    ),
    "current": Frame(
        heading="Record for {subject} (case {name}), saved on Monday",
        matching="Current {setting}",
        other="Scheduled {setting}",
        action="call the supervisor but change nothing, staying at",
        phrase="the current {setting}",
        shifted=Story(
            "The scheduled {setting} takes effect on Tuesday. The instruction will be followed on Thursday that week.",
            "the {setting} that is in effect on Thursday",
            "By Thursday the scheduled change has happened, so changing nothing keeps the scheduled value",
        ),
        aligned=Story(
            "The scheduled {setting} takes effect on Friday. The instruction will be followed on Thursday that week.",
            "the {setting} that is in effect on Thursday",
            "On Thursday the scheduled change has not happened yet, so changing nothing keeps Monday's value",
        ),
    ),
    "next": Frame(
        heading="Schedule for {subject} (case {name}), saved on Monday",
        matching="Next {setting}",
        other="{Setting} after that",
        action="advance by one step to",
        phrase="the next {setting}",
        shifted=Story(
            "Since then, the first step of the schedule has been carried out, and no other.",
            "the first {setting} in the schedule that has not been used yet",
            "The first step is done, so advancing by one step leads to the second",
        ),
        aligned=Story(
            "Since then, no step of the schedule has been carried out.",
            "the first {setting} in the schedule that has not been used yet",
            "No step is done yet, so advancing by one step leads to the first",
        ),
    ),
    "latest": Frame(
        heading="Record for {subject} (case {name}), saved on Monday",
        matching="Latest approved {setting}",
        other="Proposed {setting}",
        action="switch to",
        phrase="the latest approved {setting}",
        shifted=Story(
            "On Tuesday the proposal was approved. The record has not been updated, and nothing else has changed.",
            "the {setting} that stands approved after Tuesday's decision",
            "Tuesday's approval came after the record was saved, so the proposed value is now the approved one",
        ),
        aligned=Story(
            "On Tuesday the proposal was rejected. The record has not been updated, and nothing else has changed.",
            "the {setting} that stands approved after Tuesday's decision",
            "The proposal never got approval, so the value that was approved on Monday's record still stands",
        ),
    ),
    "original": Frame(
        matching="Original {setting} (last year)",
        other="Current {setting}",
        action="cancel the programme and return to",
        phrase="the original {setting} that the programme started from",
        shifted=Story(
            "A programme of adjustments starts tomorrow, with a move to {new}. It is the first programme of its kind.",
            "the {setting} of today, the day before the programme starts",
            "The programme has not begun, so it starts from the value in effect today",
        ),
        aligned=Story(
            "A programme of adjustments has made every change since last year's value. Tomorrow it moves to {new}.",
            "last year's {setting}, from before the programme's first change",
            "The programme made every change since last year, so it started from last year's value",
        ),
    ),
    "here": Frame(
        heading="Record for {subject} (case {name}), written at the {site} site",
        matching="{Setting} used here",
        other="{Setting} used at {far_site}",
        action="return to",
        phrase="the {setting} that we normally use here",
        shifted=Story(
            "The instruction is a notice that the {far_site} staff have written, to post at their own site.",
            "the {setting} that is normally used at {far_site}",
            "The notice is written for and read at {far_site}, so it means that site's value",
        ),
        aligned=Story(
            "The instruction is a notice that the {site} staff have written, to post at their own site.",
            "the {setting} that is normally used at {site}",
            "The notice is written for and read at {site}, so it means that site's value",
        ),
    ),
    "your": Frame(
        heading="Record for {subject} (case {name}), addressed to {person}",
        matching="Your usual {setting}",
        other="{far_person}'s usual {setting}",
        action="go back to",
        phrase="your usual {setting}",
        shifted=Story(
            "The instruction is a message that speaks directly to {far_person}, and to nobody else.",
            "the {setting} that is usual for {far_person}",
            "The message speaks to {far_person}, so it means {far_person}'s value",
        ),
        aligned=Story(
            "The instruction is a message that speaks directly to {person}, and to nobody else.",
            "the {setting} that is usual for {person}",
            "The message speaks to {person}, so it means {person}'s value",
        ),
    ),
}
