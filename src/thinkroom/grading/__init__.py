"""Grading, in three steps: extract an answer from a reply, group it with equal answers, and score it."""

from thinkroom.grading.grader import Grader
from thinkroom.grading.groups import AnswerGroups
from thinkroom.grading.kinds import KINDS, detect_kind
from thinkroom.grading.reply import visible

__all__ = ["KINDS", "AnswerGroups", "Grader", "detect_kind", "visible"]
