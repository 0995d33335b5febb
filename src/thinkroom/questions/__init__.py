"""Read question files and recorded samples: bytes -> text -> rows -> `Question`."""

from thinkroom.questions.read import read_questions
from thinkroom.questions.records import read_records

__all__ = ["read_questions", "read_records"]
