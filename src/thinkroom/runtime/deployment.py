"""A plan bound to a runtime. A `Client` is this, made safe to use from any thread."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from thinkroom.calls.database import Database
from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.core.plan import PlanData
from thinkroom.core.question import Question
from thinkroom.grading.settling import settled
from thinkroom.grading.steps import Grading
from thinkroom.questions.passages import with_own_passage
from thinkroom.runtime.answers import Answer, answer_question
from thinkroom.runtime.deploy import departures, models_for, recommended, solver_for, variants_for
from thinkroom.runtime.inputs import number_alike_labels
from thinkroom.runtime.log import LOG
from thinkroom.runtime.naming import open_models
from thinkroom.runtime.options import TaskOptions
from thinkroom.runtime.origin import with_origin
from thinkroom.runtime.placeholders import matched_columns, with_values
from thinkroom.runtime.runtime import Runtime, spend_limit
from thinkroom.runtime.scope import Scope, call_mode
from thinkroom.runtime.tasks import asked_task
from thinkroom.strategies.context import Solver

CLOSING_SECONDS = 5.0
"""How long closing waits for answers and calls in flight. Calls that take longer are counted as lost attempts."""


@dataclass(frozen=True)
class Alone:
    """Marks an answer of `Plan.answer`, whose caller has no client to close and gives each answer its own limit."""

    spend: str | float | None


class Deployment:
    """The plan's recommendation, ready to run. Each answer has a scope of its own, on one event loop.

    It makes a runtime of its own from the options, unless it is given one to share with other plans.
    """

    def __init__(self, plan: PlanData, options: TaskOptions, runtime: Runtime | None = None) -> None:
        if options.dry_run:
            raise InputError(
                "A dry run has no answer to give. To see what questions could cost, use run(dry_run=True)."
            )
        options = with_origin(replace(options, window=options.window or plan.window), plan)
        candidate = recommended(plan)
        given = open_models(options)
        number_alike_labels(given)
        asked = asked_task(options, plan.task)
        task = asked.task
        database = None if options.ledger is None else Database(Path(options.ledger).absolute())

        self.runtime = runtime or Runtime(database, options.concurrency, options.spend)
        models = models_for(plan, candidate, given, options)
        if runtime:
            models = list(map(runtime.shared, models))
        self.solver = solver_for(plan, candidate, models, task, Grading.of(task, asked.own, verifier=asked.verifier))
        self.plan = plan
        self.candidate = candidate
        self._asked = asked
        self.mode = call_mode(options)
        self.warnings: list[str] = []
        self.departures = (
            departures(plan, candidate, self.solver, task, self.mode.window) if candidate.calibration else []
        )
        """How it is run otherwise than its answers' confidence was fitted."""
        if self.departures and candidate.threshold is not None and not runtime:  # answers will be trusted by it
            LOG.warning(self.departures[0])
        self._progress = options.progress
        self._answering: set[asyncio.Task[Any]] = set()

    async def answer(self, question: Question, alone: Alone | None = None) -> Answer:
        """Answer one question from an application. It has no gold, and no judge is asked."""
        question, solver = self.fitted_to(question)
        own_limit = spend_limit(alone.spend) if alone else None
        scope = Scope(self.runtime, self.mode, self._progress, own_limit)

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
            for warning in scope.warnings:
                self._keep_warning(warning)
            for warning in own_limit.warnings() if own_limit else ():
                LOG.warning(warning)  # its caller has no client whose warnings it could read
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

    def fitted_to(self, question: Question) -> tuple[Question, Solver]:
        """Return the question with its templates' values, and the solver with what only a question can settle."""
        asked = self._asked
        columns = [*asked.task.columns, *matched_columns(asked.new_names, [question], self._keep_warning)]
        (question,) = with_values([with_own_passage(question, columns)], columns)
        task = settled(structs.replace(asked.task, columns=columns), [question], asked.own)
        solver = self.solver
        if task != asked.task:
            variants = variants_for(self.plan, self.candidate, solver.models, task)
            solver = replace(solver, variants=variants, grading=Grading.of(task, asked.own, verifier=asked.verifier))
        return question, replace(solver, grading=replace(solver.grading, is_scored=False))

    def _keep_warning(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
