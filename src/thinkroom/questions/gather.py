"""Join the rows of a table with one row for each sample into questions.

Each row arrives here as a `Question` whose recording holds that one sample.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question, Recording
from thinkroom.questions.table import quote, without_file


def gather_samples(
    rows: list[Question], sample_numbers: list[int] | None, columns: Mapping[str, str], *, has_ids: bool
) -> list[Question]:
    """Return one question, with all of its samples, for each set of rows that share an id or else a text.

    `sample_numbers` has an entry for each row, and sets the order of a question's samples. `columns` maps roles to
    the table's columns. Rows of one question that contradict each other raise `InputError`.
    """
    groups = _group_rows(rows, sample_numbers, has_ids)
    samples = _recordings(rows)
    # These are decided for the whole table, so that every question has the same lists.
    has_answers = "response" not in columns or any(sample.answers != [None] for sample in samples)
    has_tokens = any(sample.tokens != [None] for sample in samples)
    gold_column = columns.get("answer", "answer")
    questions = []
    for position, group in enumerate(groups):
        question = _shared_question(group, gold_column)
        recording = _join_samples(_recordings(group), has_answers=has_answers, has_tokens=has_tokens)
        question_id = question.id if has_ids else position
        questions.append(replace(question, id=question_id, recording=recording))
    return questions


def _recordings(rows: list[Question]) -> list[Recording]:
    return [row.recording for row in rows if row.recording is not None]


def _group_rows(rows: list[Question], sample_numbers: list[int] | None, has_ids: bool) -> list[list[Question]]:
    """Return each question's rows, in the order of their sample numbers or else of the file."""
    groups: dict[object, dict[int, Question]] = {}
    for index, row in enumerate(rows):
        key = str(row.id) if has_ids or not row.can_be_asked else (row.wording(), row.choices)
        group = groups.setdefault(key, {})
        number = sample_numbers[index] if sample_numbers else index
        if number in group:
            raise InputError(
                f"{row.source}: this and {without_file(group[number].source)} are both sample {number} of one "
                "question. Keep one run in each file, or pass --column sample= (with no name) to count both."
            )
        group[number] = row
    ordered_groups = []
    for group in groups.values():
        ordered_groups.append([group[number] for number in sorted(group)])
    return ordered_groups


def _shared_question(rows: list[Question], gold_column: str) -> Question:
    """Return the question that these rows are samples of. It is enough that one row gives its text, or its gold."""
    text_row = next((row for row in rows if row.text), rows[0])
    gold_row = next((row for row in rows if row.gold is not None), rows[0])
    for row in rows:
        if row.text and not _is_same_question(row, text_row):
            raise InputError(
                f"{row.source}: the id {quote(row.id)} is also in {without_file(text_row.source)}, "
                "with another question or other options. "
                "Give each question its own id, or pass --column id= (with no name) to go by their text."
            )
        if row.gold is not None and row.gold != gold_row.gold:
            raise InputError(
                f"{row.source}: {quote(gold_column)} is read as the gold answer, but it is {quote(row.gold)} here and "
                f"{quote(gold_row.gold)} in {without_file(gold_row.source)}, for the same question. "
                f"If it is the model's answer, pass --column prediction={gold_column}, "
                "and name the gold with --column answer=NAME."
            )
    return replace(text_row, gold=gold_row.gold, accepted=gold_row.accepted)


def _is_same_question(first: Question, second: Question) -> bool:
    """Return whether two rows have the same options, and the same text apart from its white space."""
    if first.choices != second.choices:
        return False
    return first.text == second.text or first.text.split() == second.text.split()


def _join_samples(samples: list[Recording], *, has_answers: bool, has_tokens: bool) -> Recording:
    """Return one recording of all these samples. A list that the table does not fill is left out."""
    answers: list[str | None] = []
    texts: list[str | None] = []
    tokens: list[int | None] = []
    finish_reasons: list[str | None] = []
    seconds: list[float | None] = []
    right: list[float | None] = []
    scores: list[float | None] = []
    usd: list[float | None] = []
    input_tokens: list[int] = []
    for sample in samples:
        answers += sample.answers or ()
        texts += sample.texts or ()
        tokens += sample.tokens or ()
        finish_reasons += sample.finish_reasons or ()
        seconds += sample.seconds or ()
        right += sample.right or ()
        scores += sample.scores or ()
        usd += sample.usd or ()
        if sample.input_tokens is not None:
            input_tokens.append(sample.input_tokens)
    # Without answers, the texts are the samples, so they are kept even if all are missing.
    keep_texts = not has_answers or _any_known(texts)
    return Recording(
        answers=answers if has_answers else None,
        texts=texts if keep_texts else None,
        tokens=tokens if has_tokens else None,
        input_tokens=round(sum(input_tokens) / len(input_tokens)) if input_tokens else None,
        finish_reasons=finish_reasons if _any_known(finish_reasons) else None,
        seconds=seconds if _any_known(seconds) else None,
        right=right or None,
        scores=scores or None,
        usd=usd or None,
    )


def _any_known(values: list[str | None] | list[float | None]) -> bool:
    return any(value is not None for value in values)
