"""Tables with one row for each sample: telling them from sets of questions, and gathering each question's rows."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question, Recording
from thinkroom.questions.cells import as_count, plain
from thinkroom.questions.columns import Names, fold
from thinkroom.questions.table import CellError, Table, first_of, place, quote

T = TypeVar("T")
Columns = dict[str, list[str]]


class Arrangement(Struct, frozen=True):
    chosen: Columns
    """Our name -> the folded names that stand for it."""
    numbers: list[int] | None
    """Each row's number among its question's samples, where the table gives one."""


def arrangement(table: Table, names: Names, chosen: Columns, found: Columns) -> Arrangement | None:
    """None unless each row is a sample. `found` has every column that could stand for one of our names."""

    def cells(columns: Iterable[str]) -> list[object]:
        return [plain(first_of(row, columns)) for _, row in table.rows]

    def filled(ours: str) -> bool:
        return ours in found and any(plain(first_of(row, found[ours])) is not None for _, row in table.rows)

    def repeats(columns: list[str]) -> int:
        keys = [str(cell).strip() for cell in cells(columns) if isinstance(cell, str | int | float)]
        return len(keys) - len(set(keys))

    own = [ours for ours in ("response", "prediction") if ours in found]
    spare = "prediction" not in found and "prediction" not in names.given and "answer" in chosen.get("answer", [])[1:]
    if not (own or spare) or filled("answers") or filled("texts"):
        return None
    chosen = dict(chosen)
    numbers = _numbers(table, found.get("sample", []), strict="sample" in names.given)
    key = next((column for column in found.get("id", []) if repeats([column])), None)
    # A set of questions may repeat the odd one. In a table of samples, repeats are the rule.
    by_text = not key and 3 * repeats(found.get("question", [])) >= len(table.rows) and len(set(numbers or (0, 1))) > 1
    if key:
        chosen["id"] = [fold(key)]
    elif by_text and "id" not in names.given:
        chosen.pop("id", None)  # It numbers the rows, and not the questions.
    if spare and (key or by_text):  # Beside `gold`, `answer` is the model's.
        chosen["prediction"], chosen["answer"] = ["answer"], [name for name in chosen["answer"] if name != "answer"]
    elif not own:
        return None
    elif not (key or by_text or names.given.keys() & set(own)):
        # With one row for each question, an `output` may be a reference. It is a sample only beside a gold or a number.
        values = [cell for ours in own for cell in cells(found[ours]) if cell is not None]
        if not values or any(isinstance(cell, list | Mapping) for cell in values) or not (filled("answer") or numbers):
            return None
    return Arrangement(chosen, numbers)


def _numbers(table: Table, columns: list[str], *, strict: bool) -> list[int] | None:
    """A column that was not asked for, and holds something else, is ignored."""
    numbers = []
    for at, row in table.rows if columns else ():
        try:
            if (number := as_count(first_of(row, columns), "the sample's number")) is None:
                raise CellError("the sample's number is missing. Fill it in.")
        except CellError as error:
            if strict:
                raise InputError(f"{place(table.name, at)}: {error}") from None
            return None
        numbers.append(number)
    return numbers or None


def gather(
    rows: list[Question], numbers: list[int] | None, columns: Mapping[str, str], *, has_ids: bool
) -> list[Question]:
    """Join the rows that share an id, or else a question. Each of `rows` holds one sample."""
    groups: dict[object, dict[int, Question]] = {}
    for at, row in enumerate(rows):
        group = groups.setdefault(str(row.id) if has_ids or not row.text else (row.text, row.choices), {})
        first = group.setdefault(numbers[at] if numbers else at, row)
        if numbers and first is not row:
            raise InputError(
                f"{row.source}: this and {_row(first)} are both sample {numbers[at]} of one question. Keep one "
                "run in each file, or pass --column sample= (with no name) to count both."
            )
    extracted = "response" not in columns or any(row.recording.answers != [None] for row in rows if row.recording)
    counted = any(row.recording.tokens != [None] for row in rows if row.recording)
    questions = []
    for position, group in enumerate(groups.values()):
        members = [group[number] for number in sorted(group)]
        question = _common(members, columns)
        recording = _joined([row.recording for row in members if row.recording], extracted, counted)
        questions.append(replace(question, id=question.id if has_ids else position, recording=recording))
    return questions


def _common(rows: list[Question], columns: Mapping[str, str]) -> Question:
    """What the rows say of their question. It is enough that one of them says it."""
    asked = next((row for row in rows if row.text), rows[0])
    judged = next((row for row in rows if row.gold is not None), rows[0])
    for row in rows:
        reworded = row.text != asked.text and row.text.split() != asked.text.split()
        if row.text and (reworded or row.choices != asked.choices):
            raise InputError(
                f"{row.source}: the id {quote(row.id)} is also in {_row(asked)}, with another question or other "
                "options. Give each question its own id, or pass --column id= (with no name) to go by their text."
            )
        if row.gold not in (None, judged.gold):
            column = columns.get("answer", "answer")
            raise InputError(
                f"{row.source}: {quote(column)} is read as the gold answer, but it is {quote(row.gold)} here and "
                f"{quote(judged.gold)} in {_row(judged)}, for the same question. If it is the model's answer, pass "
                f"--column prediction={column}, and name the gold with --column answer=NAME."
            )
    return replace(asked, gold=judged.gold)


def _joined(samples: list[Recording], extracted: bool, counted: bool) -> Recording:
    read = [sample.input_tokens for sample in samples if sample.input_tokens is not None]
    texts = [text for sample in samples for text in sample.texts or ()]
    return Recording(
        answers=[answer for sample in samples for answer in sample.answers or ()] if extracted else None,
        texts=_known(texts) if extracted else texts,
        tokens=[count for sample in samples for count in sample.tokens or ()] if counted else None,
        input_tokens=round(sum(read) / len(read)) if read else None,
        finish_reasons=_known([reason for sample in samples for reason in sample.finish_reasons or ()]),
    )


def _known(values: list[T | None]) -> list[T | None] | None:
    return values if any(value is not None for value in values) else None


def _row(question: Question) -> str:
    return question.source.rpartition(", ")[2]
