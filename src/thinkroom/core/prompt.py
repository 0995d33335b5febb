"""From a question to the request that asks it."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.core.message import SYSTEM_ROLES, Message
from thinkroom.core.question import Question
from thinkroom.core.template import fill

TEMPLATE = '{question}\n\nExplain your working briefly, then give the final answer after "Answer:".'
CHOICE_TEMPLATE = (
    '{question}\n\n{choices}\n\nExplain your working briefly, then give the letter of your choice after "Answer:".'
)
SET_TEMPLATE = (
    "{question}\n\n{choices}\n\nOne or more options are right. "
    'Explain your working briefly, then give all their letters after "Answer:".'
)
BARE_TEMPLATE = "{question}"


class Prompt(Struct, frozen=True):
    """The words that go around a question."""

    system: str | None = None
    template: str | None = None
    """It holds `{question}` and, if wanted, `{choices}`. None stands for the default."""
    columns: tuple[str, ...] = ()
    """The columns whose names the two may hold in braces."""
    default: str | None = None
    """The default template, where the kind of answer calls for another than the usual ones."""
    schema: str | None = None
    """The JSON of the schema that replies must fit."""

    def __post_init__(self) -> None:
        if self.template is not None and "{question}" not in self.template:
            raise InputError("The prompt template has no {question} in it. Put that where the question belongs.")

    def asks_for_own_form(self, question: Question) -> bool:
        """Say whether the form of a reply is the user's to choose, so that no prompt of ours may ask for "Answer:"."""
        return question.is_own_request or self.schema is not None or self.default == BARE_TEMPLATE

    def asking(self, question: Question) -> str:
        """Return the user's message for a question. Its options follow it unless the template places them."""
        if question.is_own_request and self.template is None:
            return question.text
        template = self.template or self.default or (CHOICE_TEMPLATE if question.choices else TEMPLATE)
        if self.template is None and template == SET_TEMPLATE and not question.choices:
            template = TEMPLATE  # Golds such as the blood type `AB` only look like options.
        is_listed = _lists_its_options(question)
        if is_listed and self.template is None:
            template = template.replace("\n\n{choices}", "")
        lettered = zip(ascii_uppercase, question.choices, strict=False)
        options = "\n".join(f"{letter}. {choice}" for letter, choice in lettered)
        text = question.text
        if "{choices}" not in template and not question.is_own_request and not is_listed:
            text = "\n\n".join(part for part in (text, options) if part)
        return fill(template, question.values(self.columns), question=text, choices=options)

    def first_messages(self, question: Question) -> tuple[Message, ...]:
        """Return the chat that asks the bare question."""
        if question.chat is None:
            return self.messages(question, self.asking(question))
        turns = list(question.chat.messages)
        users = [place for place, message in enumerate(turns) if message.role == "user"]
        if users and (self.template is not None or question.chat.is_bare):
            turns[users[-1]] = turns[users[-1]].with_text(self.asking(question))
        return self._with_system(turns, question)

    def messages(self, question: Question, text: str) -> tuple[Message, ...]:
        """Return the question's chat with this text as its last user message.

        A chat that ends in another turn, such as a tool's result, gets the text as a new message.
        """
        if question.chat is None:
            return self._with_system([Message("user", text)], question)
        *earlier, last = question.chat.messages
        ending = [last.with_text(text)] if last.role == "user" else [last, Message("user", text)]
        return self._with_system([*earlier, *ending], question)

    def _with_system(self, turns: Sequence[Message], question: Question) -> tuple[Message, ...]:
        """Return the turns with this prompt's system message, if it has one, in place of their own."""
        if self.system is None:
            return tuple(turns)
        dialogue = tuple(message for message in turns if message.role not in SYSTEM_ROLES)
        system = fill(self.system, question.values(self.columns))
        return (Message("system", system), *dialogue) if system else dialogue


def _lists_its_options(question: Question) -> bool:
    """Say whether a question's text already has each of its options after that option's letter."""
    if len(question.choices) < 2 or not all(choice in question.text for choice in question.choices):
        return False
    lettered = zip(ascii_uppercase, question.choices, strict=False)
    return all(re.search(rf"\b{letter}[.):]\s*{re.escape(choice)}", question.text) for letter, choice in lettered)
