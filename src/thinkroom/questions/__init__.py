"""Read question files and recorded samples: bytes -> text -> rows -> `Question`."""

from thinkroom.questions.read import read_questions

__all__ = ["read_questions"]
