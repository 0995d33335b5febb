"""How questions are put to a model and how replies are graded."""

from string import ascii_uppercase

from msgspec import Struct

from thinkroom.core.call import Message
from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.template import fill

PROMPT = '{question}\n\nExplain your working briefly, then give the final answer after "Answer:".'
CHOICE_PROMPT = (
    '{question}\n\n{choices}\n\nExplain your working briefly, then give the letter of your choice after "Answer:".'
)


class Task(Struct, frozen=True):
    system: str | None = None
    prompt: str | None = None
    """A template with `{question}` and, if wanted, `{choices}`."""
    grader: str = "auto"
    templates: dict[str, str] = {}
    """The user's replacements for the strategies' own prompts, by name."""

    def __post_init__(self) -> None:
        if self.prompt is not None and "{question}" not in self.prompt:
            raise InputError("The prompt template has no {question} in it. Put that where the question belongs.")

    def statement(self, question: Question) -> str:
        """The question with its options, and no instructions."""
        return "\n\n".join(filter(None, (question.text, _options(question))))

    def first_prompt(self, question: Question) -> str:
        template = self.prompt or (CHOICE_PROMPT if question.choices else PROMPT)
        text = question.text if "{choices}" in template else self.statement(question)
        return fill(template, question=text, choices=_options(question))

    def messages(self, prompt: str) -> tuple[Message, ...]:
        asked = Message("user", prompt)
        return (Message("system", self.system), asked) if self.system else (asked,)


def _options(question: Question) -> str:
    return "\n".join(f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, question.choices, strict=False))
