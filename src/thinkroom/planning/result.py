"""The plan, as Python programs use it."""

from collections.abc import Sequence
from typing import Any, Self

import msgspec

from thinkroom.core.plan import PlanData
from thinkroom.core.question import Question
from thinkroom.questions.single import OWN_KEYS, Asked, read_question
from thinkroom.runtime import files
from thinkroom.runtime.answers import Answer
from thinkroom.runtime.client import ClientOptions, Models
from thinkroom.runtime.declare import File
from thinkroom.runtime.deploy import read_plan
from thinkroom.runtime.kept_clients import KeptClients


class Plan(PlanData, kw_only=True):
    """Every candidate's forecast (`candidates`), and the one to use (`recommended`).

    Example:
        >>> import thinkroom
        >>> def model(prompt):
        ...     return "Answer: 4"
        >>> plan = thinkroom.plan([{"question": "2 + 2?", "answer": 4}], model, strategies=["single"], ledger=None)
        >>> plan.save("plan.json")
        >>> thinkroom.Plan.load("plan.json").answer("1 + 3?", model).answer
        '4'
    """

    @classmethod
    def load(cls, path: File) -> Self:
        """Read a plan file of any released version.

        Args:
            path: What `save` or `thinkroom plan -o` wrote.
        """
        return cls(**msgspec.structs.asdict(read_plan(path)))

    def save(self, path: File) -> None:
        """Write the plan file, whole or not at all. It holds no key, and no function.

        Args:
            path: Where to write it.
        """
        files.write(path, [msgspec.json.format(msgspec.json.encode(self), indent=1), b"\n"])

    def answer(self, question: Asked, model: Models = None, *, choices: Sequence[str] = (), **keywords: Any) -> Answer:
        """Answer one question with the recommended strategy. Connections are kept from one answer to the next.

        Args:
            question: Its text, a list of messages, or a dict with one of those and the values that the prompts name.
            model: The model or models to call in place of the plan's own.
            choices: Its options, if it is multiple choice.
            **keywords: Those of `Client`. Here `spend` limits this one answer; a `Client` limits all of its answers.

        Returns:
            The answer, with its calls and cost. Nothing is stored unless `ledger` names a file.
        """
        asked, options = self._question_and_options(question, choices, keywords)
        return self._clients().answer(self, asked, model, options)

    async def aanswer(
        self, question: Asked, model: Models = None, *, choices: Sequence[str] = (), **keywords: Any
    ) -> Answer:
        """Answer one question, as `answer` does, without blocking the event loop."""
        asked, options = self._question_and_options(question, choices, keywords)
        return await self._clients().aanswer(self, asked, model, options)

    def _question_and_options(
        self, question: Asked, choices: Sequence[str], keywords: dict[str, Any]
    ) -> tuple[Question, dict[str, Any]]:
        """Tell the keywords that belong to the question, such as `tools` or a template's value, from the client's."""
        of_question = {*OWN_KEYS, *self.task.columns} - ClientOptions.declared().keys()
        values = {name: value for name, value in keywords.items() if name in of_question}
        options = {name: value for name, value in keywords.items() if name not in of_question}
        return read_question(question, choices, values), options

    def _clients(self) -> KeptClients:
        clients: KeptClients = vars(self).setdefault("clients", KeptClients())
        return clients
