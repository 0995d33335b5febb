"""A plan bound to a runtime. A `Client` is this, made safe to use from any thread."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from thinkroom.calls.database import Database
from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.core.plan import PlanData
from thinkroom.grading import Grader, detect_kind
from thinkroom.questions.single import read_question
from thinkroom.runtime.answers import Answer, answer_question
from thinkroom.runtime.deploy import models_for, recommended, solver_for
from thinkroom.runtime.inputs import grader_for, number_alike_labels, task_for
from thinkroom.runtime.naming import open_models
from thinkroom.runtime.options import SharedOptions
from thinkroom.runtime.origin import with_origin
from thinkroom.runtime.runtime import Runtime, spend_limit
from thinkroom.runtime.scope import Scope, call_mode

CLOSING_SECONDS = 5.0
"""How long closing waits for answers and calls in flight. Calls that take longer are counted as lost attempts."""


@dataclass(frozen=True)
class Alone:
    """Marks an answer of `Plan.answer`, whose caller has no client to close and gives each answer its own limit."""

    spend: str | float | None


class Deployment:
    """The plan's recommendation, ready to run. Each answer has a scope of its own, on one event loop."""

    def __init__(self, plan: PlanData, options: SharedOptions) -> None:
        if options.dry_run:
            raise InputError(
                "A dry run has no answer to give. To see what questions could cost, use run(dry_run=True)."
            )
        options = with_origin(replace(options, window=options.window or plan.window), plan)
        candidate = recommended(plan)
        given = open_models(options)
        number_alike_labels(given)
        grader = grader_for(options, plan.task)
        task = task_for(options, plan.task, grader)
        database = None if options.ledger is None else Database(Path(options.ledger).absolute())

        self.runtime = Runtime(database, options.concurrency, options.spend)
        self.warnings: list[str] = []
        self._solver = solver_for(plan, candidate, models_for(plan, candidate, given, options), task, grader)
        self._mode = call_mode(options)
        self._progress = options.progress
        self._answering: set[asyncio.Task[Any]] = set()

    async def answer(self, text: str, choices: Sequence[str], alone: Alone | None = None) -> Answer:
        """Answer one question from an application."""
        question = read_question(text, choices)
        solver = self._solver
        if solver.grader.name == "auto":
            solver = replace(solver, grader=Grader(detect_kind([question])))
        scope = Scope(self.runtime, self._mode, self._progress, spend_limit(alone.spend) if alone else None)

        answering = asyncio.create_task(answer_question(scope, solver, question))
        self._answering.add(answering)
        try:
            return await answering
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            raise ThinkroomError("The client was closed before this answer was ready.") from None
        finally:
            self._answering.discard(answering)
            self._keep_warnings(scope)
            if alone and self.runtime.database:
                await self.runtime.database.aclose()

    async def close(self) -> None:
        """Give the answers and calls in flight a few seconds to end, then close the runtime."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + CLOSING_SECONDS
        if self._answering:
            await asyncio.wait(self._answering, timeout=CLOSING_SECONDS)
        for answering in self._answering:
            answering.cancel()
        await asyncio.gather(*self._answering, return_exceptions=True)
        await self.runtime.close(grace=max(0.0, deadline - clock()))

    def _keep_warnings(self, scope: Scope) -> None:
        for warning in scope.warnings:
            if warning not in self.warnings:
                self.warnings.append(warning)
