"""From the text of a reply to an answer, and from an answer to right or wrong."""

from thinkroom.grading.grader import Grader
from thinkroom.grading.kinds import KINDS, detect_kind
from thinkroom.grading.reply import visible

__all__ = ["KINDS", "Grader", "detect_kind", "visible"]
