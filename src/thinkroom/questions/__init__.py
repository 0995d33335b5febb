"""Read files of questions and of recorded samples. `docs/files.md` describes the files that are accepted.

A file goes through these steps, which `read` runs in order:

1. `address`, `hub` and `content` find its bytes, and `text` decodes them.
2. `formats` turns the bytes or the text into a `Table` of rows, and `evals` rewrites the rows of an eval tool's log.
3. `columns` decides which column has which role: the question, the gold answer, the id and so on.
4. `cells`, `gold`, `choices` and `recorded` read each row into a `Question`.
5. `lettering` turns multiple-choice answers into letters, and `gather` joins rows that are samples of one question.
"""

from thinkroom.questions.read import read_questions
from thinkroom.questions.records import read_records

__all__ = ["read_questions", "read_records"]
