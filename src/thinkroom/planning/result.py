"""The plan, as Python programs use it."""

from collections.abc import Sequence
from typing import Any, Self

import msgspec

from thinkroom.core.plan import PlanData
from thinkroom.runtime import files
from thinkroom.runtime.answers import Answer
from thinkroom.runtime.client import Models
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

    def answer(self, question: str, model: Models = None, *, choices: Sequence[str] = (), **keywords: Any) -> Answer:
        """Answer one question with the recommended strategy. Connections are kept from one answer to the next.

        Args:
            question: Its text.
            model: The model or models to call in place of the plan's own.
            choices: Its options, if it is multiple choice.
            **keywords: Those of `Client`. Here `spend` limits this one answer; a `Client` limits all of its answers.

        Returns:
            The answer, with its calls and cost. Nothing is stored unless `ledger` names a file.
        """
        return self._clients().answer(self, question, choices, model, keywords)

    async def aanswer(
        self, question: str, model: Models = None, *, choices: Sequence[str] = (), **keywords: Any
    ) -> Answer:
        """Answer one question, as `answer` does, without blocking the event loop."""
        return await self._clients().aanswer(self, question, choices, model, keywords)

    def _clients(self) -> KeptClients:
        clients: KeptClients = vars(self).setdefault("clients", KeptClients())
        return clients
