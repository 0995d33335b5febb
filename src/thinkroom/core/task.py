"""How questions are put to a model and how replies are graded."""

from string import ascii_uppercase

from msgspec import Struct

from thinkroom.core.call import Message
from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.template import fill

TEMPLATE = '{question}\n\nExplain your working briefly, then give the final answer after "Answer:".'
CHOICE_TEMPLATE = (
    '{question}\n\n{choices}\n\nExplain your working briefly, then give the letter of your choice after "Answer:".'
)


class Prompt(Struct, frozen=True):
    """The words that go around a question."""

    system: str | None = None
    template: str | None = None
    """It holds `{question}` and, if wanted, `{choices}`. None stands for the default."""

    def __post_init__(self) -> None:
        if self.template is not None and "{question}" not in self.template:
            raise InputError("The prompt template has no {question} in it. Put that where the question belongs.")

    def asking(self, question: Question) -> str:
        """Return the user's message for a question. Its options follow it unless the template places them."""
        template = self.template or (CHOICE_TEMPLATE if question.choices else TEMPLATE)
        lettered = zip(ascii_uppercase, question.choices, strict=False)
        options = "\n".join(f"{letter}. {choice}" for letter, choice in lettered)
        text = question.text
        if "{choices}" not in template:
            text = "\n\n".join(part for part in (text, options) if part)
        return fill(template, question=text, choices=options)

    def messages(self, text: str) -> tuple[Message, ...]:
        """Return the chat in which the user says this text."""
        asked = Message("user", text)
        return (Message("system", self.system), asked) if self.system else (asked,)


class Task(Struct, frozen=True):
    """The prompts and the grader, as a plan file stores them."""

    system: str | None = None
    prompt: str | None = None
    """The template of the first prompt."""
    grader: str = "auto"
    templates: dict[str, str] = {}
    """The user's replacements for the strategies' own prompts, by name."""

    @property
    def first_prompt(self) -> Prompt:
        """The words around the bare question."""
        return Prompt(self.system, self.prompt)
