"""Have a model summarise planted facts, in one call or in a tree of two tiers, and count what survives."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from thinkroom.checks.retention.facts import Fact, count_kept, prompt_for_notes, prompt_for_reports
from thinkroom.checks.shared import ModelInScope
from thinkroom.grading.reasoning import visible
from thinkroom.runtime.scope import together

_OVERLONG_RATIO = 1.25
"""A summary is overlong past this multiple of its limit. Models count words loosely, so a little over is let pass."""


class FactsKept(NamedTuple):
    """How many facts went into a summary or a tree, and how many came out."""

    given: int
    kept: int


class Summariser:
    """Asks one model for summaries of at most `words` words, and counts those that went amiss."""

    def __init__(self, model: ModelInScope, words: int) -> None:
        self._model = model
        self._words = words
        self.failed = 0
        self.cut_off = 0
        self.overlong = 0

    async def run_flat(self, progress_name: str, items: Sequence[list[Fact]]) -> list[FactsKept]:
        """Return what one summary kept of each item's facts. An item whose call failed is left out."""
        outcomes = await self._model.each(progress_name, items, self._flat)
        return [outcome for outcome in outcomes if outcome is not None]

    async def run_trees(self, items: Sequence[list[Fact]]) -> list[FactsKept]:
        """Return what a tree kept of each item's facts, whose number is a square. A failed call leaves its tree out."""
        outcomes = await self._model.each("Running trees", items, self._tree)
        return [outcome for outcome in outcomes if outcome is not None]

    async def _flat(self, facts: list[Fact]) -> FactsKept | None:
        summary = await self._summarise(prompt_for_notes(facts, self._words))
        if summary is None:
            return None
        return FactsKept(len(facts), count_kept(facts, summary))

    async def _tree(self, facts: list[Fact]) -> FactsKept | None:
        """Deal the facts out to workers, and have a root summarise the workers' reports."""
        workers = math.isqrt(len(facts))
        prompts = [prompt_for_notes(facts[worker::workers], self._words) for worker in range(workers)]
        replies = await together(self._summarise(prompt) for prompt in prompts)
        reports = [visible(reply).strip() for reply in replies if reply is not None]
        if len(reports) < workers:
            return None
        summary = await self._summarise(prompt_for_reports(reports, self._words))
        if summary is None:
            return None
        return FactsKept(len(facts), count_kept(facts, summary))

    async def _summarise(self, prompt: str) -> str | None:
        """Return the reply's text, even if it was cut off, or None if the call failed."""
        reply = await self._model.ask(prompt)
        if len(visible(reply.text).split()) > _OVERLONG_RATIO * self._words:
            self.overlong += 1
        if reply.finish == "length":
            self.cut_off += 1
        elif reply.finish != "stop":
            self.failed += 1
            return None
        return reply.text
