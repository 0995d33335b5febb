"""A variant is a model with its prompt. Strategies run on variants, and plans and comparisons choose among them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from thinkroom.core.call import Request
from thinkroom.core.message import Message
from thinkroom.core.prompt import Prompt
from thinkroom.core.question import Question
from thinkroom.models.base import Model

SCHEMA_TEMPLATE = "{question}\n\nReply with JSON that fits this schema:\n"
"""The default prompt for a model that has no other way to learn of the schema."""


@dataclass(frozen=True)
class Variant:
    """One model, and the words that it is given around each question."""

    model: Model
    prompt: Prompt

    @property
    def label(self) -> str:
        """Its name in results."""
        return self.model.label

    def request(self, question: Question, messages: tuple[Message, ...], sample: int, cap: int | None) -> Request:
        """Return the request for an answer to a question, with the schema, and the question's own tools and format."""
        schema = None if self.prompt.schema is None else json.loads(self.prompt.schema)
        chat = question.chat
        if chat is None:
            return Request(messages, sample, cap, schema=schema)
        return Request(messages, sample, cap or chat.cap, schema=schema, fields=chat.fields)


def variants_of(models: Iterable[Model], prompt: Prompt) -> list[Variant]:
    """Return the models, all with one prompt."""
    variants = []
    for model in models:
        must_be_told = prompt.schema is not None and not model.takes_schema
        own = replace(prompt, default=f"{SCHEMA_TEMPLATE}{prompt.schema}") if must_be_told else prompt
        variants.append(Variant(model, own))
    return variants
