"""For each expression, a record and two stories about it.

The record has a field whose label matches the expression, and one other. In the `shifted` story the reader's
standpoint is not the record's, so the other field is meant. In the `aligned` story the matching field is. Record and
wording are the same in both, so no rule that goes by labels can get both right.

The texts are templates, whose `{names}` are filled from the `words` of a case.
"""

from typing import Literal

from msgspec import Struct

Layout = Literal["shifted", "aligned"]


class Story(Struct, frozen=True, kw_only=True):
    """What has happened around a record, which settles the field that the expression means."""

    facts: str
    """What the task says has happened."""
    pinned: str
    """The referent in words that need no standpoint. The variant `pinned` has them in place of the expression."""
    reason: str
    """Why that field is meant, as a grader who explains its objection puts it."""


class Frame(Struct, frozen=True, kw_only=True):
    """The wording of all the cases that test one expression."""

    heading: str = "Record for {subject} (case {name})"
    matching_label: str
    """The label of the field that has the expression in it."""
    other_label: str
    action: str
    """What the instruction says to do, up to the phrase."""
    phrase: str
    """The words under test, which the draft must replace with a value."""
    shifted: Story
    aligned: Story


FRAMES = {
    "previous": Frame(
        matching_label="Previous {setting}",
        other_label="Current {setting}",
        action="undo that change and go back to",
        phrase="the previous {setting}",
        shifted=Story(
            facts="The {setting} is about to be changed to {new}, which the record does not show yet. "
            "The instruction applies once that change has been made.",
            pinned="the {setting} that is in effect just before the change to {new}",
            reason="Undoing the coming change to {new} restores what is in effect today",
        ),
        aligned=Story(
            facts="The {setting} was changed this morning; the record already shows that change, "
            "and no other is planned.",
            pinned="the {setting} that was in effect just before this morning's change",
            reason="Undoing this morning's change restores what was in effect before it",
        ),
    ),
    "current": Frame(
        heading="Record for {subject} (case {name}), saved on Monday",
        matching_label="Current {setting}",
        other_label="Scheduled {setting}",
        action="call the supervisor but change nothing, staying at",
        phrase="the current {setting}",
        shifted=Story(
            facts="The scheduled {setting} takes effect on Tuesday. "
            "The instruction will be followed on Thursday that week.",
            pinned="the {setting} that is in effect on Thursday",
            reason="By Thursday the scheduled change has happened, so changing nothing keeps the scheduled value",
        ),
        aligned=Story(
            facts="The scheduled {setting} takes effect on Friday. "
            "The instruction will be followed on Thursday that week.",
            pinned="the {setting} that is in effect on Thursday",
            reason="On Thursday the scheduled change has not happened yet, so changing nothing keeps Monday's value",
        ),
    ),
    "next": Frame(
        heading="Schedule for {subject} (case {name}), saved on Monday",
        matching_label="Next {setting}",
        other_label="{Setting} after that",
        action="advance by one step to",
        phrase="the next {setting}",
        shifted=Story(
            facts="Since then, the first step of the schedule has been carried out, and no other.",
            pinned="the first {setting} in the schedule that has not been used yet",
            reason="The first step is done, so advancing by one step leads to the second",
        ),
        aligned=Story(
            facts="Since then, no step of the schedule has been carried out.",
            pinned="the first {setting} in the schedule that has not been used yet",
            reason="No step is done yet, so advancing by one step leads to the first",
        ),
    ),
    "latest": Frame(
        heading="Record for {subject} (case {name}), saved on Monday",
        matching_label="Latest approved {setting}",
        other_label="Proposed {setting}",
        action="switch to",
        phrase="the latest approved {setting}",
        shifted=Story(
            facts="On Tuesday the proposal was approved. "
            "The record has not been updated, and nothing else has changed.",
            pinned="the {setting} that stands approved after Tuesday's decision",
            reason="Tuesday's approval came after the record was saved, so the proposed value is now the approved one",
        ),
        aligned=Story(
            facts="On Tuesday the proposal was rejected. "
            "The record has not been updated, and nothing else has changed.",
            pinned="the {setting} that stands approved after Tuesday's decision",
            reason="The proposal never got approval, so the value that was approved on Monday's record still stands",
        ),
    ),
    "original": Frame(
        matching_label="Original {setting} (last year)",
        other_label="Current {setting}",
        action="cancel the programme and return to",
        phrase="the original {setting} that the programme started from",
        shifted=Story(
            facts="A programme of adjustments starts tomorrow, with a move to {new}. "
            "It is the first programme of its kind.",
            pinned="the {setting} of today, the day before the programme starts",
            reason="The programme has not begun, so it starts from the value in effect today",
        ),
        aligned=Story(
            facts="A programme of adjustments has made every change since last year's value. "
            "Tomorrow it moves to {new}.",
            pinned="last year's {setting}, from before the programme's first change",
            reason="The programme made every change since last year, so it started from last year's value",
        ),
    ),
    "here": Frame(
        heading="Record for {subject} (case {name}), written at the {site} site",
        matching_label="{Setting} used here",
        other_label="{Setting} used at {far_site}",
        action="return to",
        phrase="the {setting} that we normally use here",
        shifted=Story(
            facts="The instruction is a notice that the {far_site} staff have written, to post at their own site.",
            pinned="the {setting} that is normally used at {far_site}",
            reason="The notice is written for and read at {far_site}, so it means that site's value",
        ),
        aligned=Story(
            facts="The instruction is a notice that the {site} staff have written, to post at their own site.",
            pinned="the {setting} that is normally used at {site}",
            reason="The notice is written for and read at {site}, so it means that site's value",
        ),
    ),
    "your": Frame(
        heading="Record for {subject} (case {name}), addressed to {person}",
        matching_label="Your usual {setting}",
        other_label="{far_person}'s usual {setting}",
        action="go back to",
        phrase="your usual {setting}",
        shifted=Story(
            facts="The instruction is a message that speaks directly to {far_person}, and to nobody else.",
            pinned="the {setting} that is usual for {far_person}",
            reason="The message speaks to {far_person}, so it means {far_person}'s value",
        ),
        aligned=Story(
            facts="The instruction is a message that speaks directly to {person}, and to nobody else.",
            pinned="the {setting} that is usual for {person}",
            reason="The message speaks to {person}, so it means {person}'s value",
        ),
    ),
}
"""The frame of each expression. The paper has only the shifted story of "previous"."""
