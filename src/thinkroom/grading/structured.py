"""Answers in JSON: a whole object, a tool call, or one field."""

from collections.abc import Sequence
from typing import Any

from thinkroom.core.question import Question
from thinkroom.grading import fields
from thinkroom.grading.json_values import as_json, container, json_in, tool_calls_in, value_key
from thinkroom.grading.kind import AnswerKind
from thinkroom.grading.phrases import MOST_WORDS_IN_PHRASE
from thinkroom.grading.plain import PlainAnswers
from thinkroom.grading.run_on import without_next_question
from thinkroom.grading.schema import Schema, fits, schema_for

_NO_CALL = "(no tool call)"
"""The key of all prose that stands where a tool could have been called."""
_WORDS = PlainAnswers("text")


class JsonAnswers(AnswerKind):
    """Objects, lists and tool calls. One that does not fit the schema is no answer."""

    is_short = False
    reads_tool_calls = True

    def __init__(self, schema: Schema | None = None, ungraded: Sequence[str] = (), by_field: bool = False) -> None:
        self.by_field = by_field
        """Whether a vote goes field by field."""
        self._schema = schema
        self._ungraded = ungraded

    def find(self, text: str, question: Question) -> str | None:
        values = json_in(without_next_question(text, question.text))
        has_tools = question.chat is not None and question.chat.has_tools
        if "<tool_call>" in text and (calls := tool_calls_in(values[::-1])):  # some servers leave the tags unparsed
            return _calls_as_answer(calls)
        for value in values:
            if calls := tool_calls_in(value):
                if has_tools or self.fits(value, question):
                    return _calls_as_answer(calls)
            elif self.fits(value, question):
                return as_json(value)
        chose_not_to_call = has_tools and schema_for(question, self._schema) is None
        return text if chose_not_to_call else None

    def recorded(self, answer: str, question: Question) -> str | None:
        return self.find(answer, question)

    def allows(self, text: str, question: Question) -> bool:
        """Say whether a reply holds JSON that fits the schema, if the question has one."""
        return _has_fitting_json(text, schema_for(question, self._schema))

    def fits(self, value: object, question: Question) -> bool:
        """Say whether a value fits the schema, if the question has one."""
        return fits(value, schema_for(question, self._schema))

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        value = container(answer)
        if value is None:
            return _WORDS.key(answer) if len(answer.split()) <= MOST_WORDS_IN_PHRASE else _NO_CALL
        calls = tool_calls_in(value)
        if calls is None:
            return value_key(fields.without_fields(value, self._ungraded))
        # Calls that are made together have no order, and one with no arguments may be written without the key.
        return ",".join(sorted(value_key(call | {"arguments": call["arguments"] or None}) for call in calls))

    async def is_right(self, question: Question, answer: str) -> bool:
        return _is_the_listed_gold(answer, question) or await super().is_right(question, answer)

    def vote_fields(self, answers: Sequence[str]) -> list[fields.Path] | None:
        """Return the fields on which these answers vote one by one, or None where they vote whole."""
        values = [container(answer) for answer in answers]
        if not self.by_field or not all(isinstance(value, dict) and not tool_calls_in(value) for value in values):
            return None
        paths = fields.field_paths(values, self._ungraded)
        return paths if any(paths) else None

    def field_results(self, answer: str | None, gold: str) -> dict[str, bool]:
        """Say whether each field of the gold is right in an answer, and name as wrong those that the answer adds."""
        wanted = _with_plain_call(container(gold))
        given = _with_plain_call(container(answer or ""))
        if not isinstance(wanted, dict) or not wanted:
            return {}
        results = {}
        for path in fields.field_paths([wanted], self._ungraded):
            is_equal = value_key(fields.value_at(given, path)) == value_key(fields.value_at(wanted, path))
            results[fields.dotted(path)] = isinstance(given, dict) and is_equal
        for path in fields.field_paths([given], self._ungraded):
            is_added = fields.value_at(given, path) is not None and fields.value_at(wanted, path) is None
            if path and is_added and not any(fields.dotted(path[:depth]) in results for depth in range(len(path))):
                results[fields.dotted(path)] = False
        return results


class FieldAnswers(AnswerKind):
    """One field of a JSON reply, which `inner` compares. With no name, it is the reply's only value."""

    is_short = False
    reads_tool_calls = True

    def __init__(self, name: str, inner: AnswerKind, schema: Schema | None) -> None:
        self.inner = inner
        self.name = name
        self._schema = schema

    def find(self, text: str, question: Question) -> str | None:
        text = without_next_question(text, question.text)
        for value in json_in(text) if self.name else _lone_value(text):
            is_call = tool_calls_in(value) is not None
            field = fields.named_field(_with_plain_call(value), self.name)
            if field is not fields.MISSING and (is_call or fits(value, schema_for(question, self._schema))):
                return self.inner.recorded(field_as_text(field), question)
        return None

    def recorded(self, answer: str, question: Question) -> str | None:
        """A file may give the whole object, or the field alone."""
        in_object = self.find(answer, question) if json_in(answer) else None
        return in_object or self.inner.recorded(answer, question)

    def allows(self, text: str, question: Question) -> bool:
        """Say whether a reply holds JSON that fits the schema, if the question has one."""
        return _has_fitting_json(text, schema_for(question, self._schema))

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        return self.inner.key(answer, choices)

    def same(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        return self.inner.same(first, second, choices)

    async def asame(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        return await self.inner.asame(first, second, choices)

    async def is_right(self, question: Question, answer: str) -> bool:
        return _is_the_listed_gold(answer, question) or await self.inner.is_right(question, answer)


def field_as_text(value: object) -> str:
    """Return a field's value as an answer: a text without its quotes, and anything else as JSON."""
    if isinstance(value, str) and value.strip():
        return value.strip().encode(errors="replace").decode()
    return as_json(int(value) if isinstance(value, float) and value.is_integer() else value)


def field_of_gold(gold: str, name: str) -> Any:
    """Return the named field of a gold in JSON, or MISSING."""
    return fields.named_field(_with_plain_call(container(gold)), name)


def _has_fitting_json(text: str, schema: Schema | None) -> bool:
    return schema is None or any(fits(value, schema) for value in [*json_in(text), *_lone_value(text)])


def _lone_value(text: str) -> list[Any]:
    """Return the string, number or boolean that a reply is. A model that cannot be held to JSON may not quote it."""
    parsed = container(f"[{text}]")
    return parsed if isinstance(parsed, list) and len(parsed) == 1 else [text]


def _calls_as_answer(calls: list[dict[str, Any]]) -> str:
    return as_json(calls[0] if len(calls) == 1 else calls)


def _with_plain_call(value: object) -> object:
    """Return one tool call as its `name` and `arguments`, and anything else as it is."""
    calls = tool_calls_in(value)
    return calls[0] if calls and len(calls) == 1 else value


def _is_the_listed_gold(answer: str, question: Question) -> bool:
    """Say whether an answer is the very list that the gold is, which was read as a list of accepted answers."""
    value = container(answer)
    return bool(value) and isinstance(value, list) and tuple(map(field_as_text, value)) == question.accepted
