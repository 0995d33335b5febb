"""What answers under a name: a plan, or a model to which requests are passed through."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from thinkroom.calls.gate import CallMode
from thinkroom.core.call import MOST_TOKENS, Listener, Reply, Request
from thinkroom.core.errors import InputError
from thinkroom.core.message import Message
from thinkroom.core.question import Question
from thinkroom.models import Model
from thinkroom.runtime.answers import Solution, solve
from thinkroom.runtime.deploy import is_edited
from thinkroom.runtime.deployment import Deployment
from thinkroom.runtime.runtime import Runtime
from thinkroom.server import asking
from thinkroom.server.asking import Body
from thinkroom.server.completions import Completion, choice_of, chosen_reply, heading, passed_through, usage_of
from thinkroom.server.drift import DriftWatch
from thinkroom.server.errors import FINAL, ApiError, bad_request, cause_for_log, error_of
from thinkroom.server.metrics import Metrics, PublishedMeter
from thinkroom.server.notices import Notices
from thinkroom.server.record import Record, RequestLedger
from thinkroom.server.scope import RequestScope
from thinkroom.strategies.context import Solver


@dataclass(frozen=True)
class Shared:
    """What all of a server's services use."""

    runtime: Runtime
    record: Record | None
    metrics: Metrics
    notices: Notices


class Service(ABC):
    """Turns the body of a chat request into a completion."""

    passes_through = False
    """Whether its callers get the provider's own chunks and keys."""
    models: list[Model]
    """All that it may call."""

    def __init__(self, name: str, summary: str, shared: Shared) -> None:
        self.name = name
        self.summary = summary
        """What it does with a request, in plain words."""
        self._shared = shared
        self._meter = PublishedMeter(shared.metrics, name)

    @abstractmethod
    async def complete(self, body: Body, listener: Listener | None) -> Completion:
        """Return the completion, or raise ApiError. The listener gets its pieces, if it is one call's."""

    @asynccontextmanager
    async def _scope(
        self, question: Question | None, mode: CallMode, listener: Listener | None
    ) -> AsyncIterator[RequestScope]:
        """Give a request its scope, and record its question and calls however it ends."""
        shared = self._shared
        ledger = None
        if shared.record and question:
            ledger = RequestLedger(shared.record, None if self.passes_through else self.name, question)
        scope = RequestScope(shared.runtime, mode, self._meter, ledger, listener)
        try:
            yield scope
        finally:
            scope.end()
            for warning in scope.warnings:
                shared.notices.warn(warning)
            if ledger:
                await ledger.end()

    def _log_failures(self, calls: Sequence[tuple[Model, Reply]]) -> None:
        for model, reply in calls:
            if cause := cause_for_log(reply):
                self._shared.notices.warn(f"Calls to {model.name} fail: {cause}.")

    def _error_for(self, scope: RequestScope, replies: Sequence[Reply]) -> ApiError:
        """Return the error of a request whose calls gave nothing to send."""
        if scope.stopped:
            self._shared.notices.warn(f"Requests are refused. {scope.stopped}")
            return ApiError(429, "insufficient_quota", str(scope.stopped), headers=FINAL)
        failed = [reply for reply in replies if reply.finish in ("failed", "no_room")]
        if len(failed) == len(replies):
            return error_of(failed[-1])
        was_cut_off = any(reply.finish == "length" for reply in replies)
        cause = " They reached their cap, as when reasoning uses it up." if was_cut_off else ""
        return ApiError(502, "empty_reply", f"The model's replies were all empty.{cause}", headers=FINAL)


class PlanService(Service):
    """Answers with a plan's recommendation, and watches for drift."""

    def __init__(self, name: str, shared: Shared, deployment: Deployment) -> None:
        candidate = deployment.candidate
        is_as_planned = candidate.summary and not is_edited(deployment.plan, candidate)
        super().__init__(name, candidate.summary if is_as_planned else candidate.strategy, shared)
        self.deployment = deployment
        self.models = [*deployment.solver.models, *deployment.solver.grading.models]
        self._watch = DriftWatch(deployment.plan, candidate)
        for signal in self._watch.detectors:
            shared.metrics.drift_alarm.labels(name, signal).set(0)

    async def complete(self, body: Body, listener: Listener | None) -> Completion:
        asked = asking.question_for_plan(body, self.deployment.plan)
        try:
            question, solver = self.deployment.fitted_to(asked)
        except InputError as error:
            raise bad_request(str(error)) from None
        solver = _within_callers_cap(solver, question)
        is_one_call = solver.strategy.most_calls(len(solver.variants)) == 1

        async with self._scope(asked, self.deployment.mode, listener if is_one_call else None) as scope:
            solution = await solve(scope, solver, question)
        self._log_failures(solution.paid)
        await self._watch_for_drift(scope, solution)

        chosen = chosen_reply(solution)
        if chosen is None:
            raise self._error_for(scope, [turn.reply for turn in solution.turns])
        return self._completion(body, solution, *chosen)

    def _completion(self, body: Body, solution: Solution, reply: Reply, answer: str | None) -> Completion:
        row = solution.answer
        if row.abstained:
            self._shared.metrics.abstained.labels(self.name).inc()
        if answer is None:
            self._shared.metrics.unanswered.labels(self.name).inc()
        choice = choice_of(reply)
        if not body.get("logprobs"):  # the plan may have asked for them itself
            choice["logprobs"] = None
        about = {
            "answer": answer,
            "confidence": row.confidence,
            "abstained": row.abstained,
            "calls": sum(reply.finish not in ("failed", "no_room") for _, reply in solution.paid),
            "cost": row.usd,
        }
        usage = usage_of([reply.usage for _, reply in solution.paid])
        return heading(self.name) | {"choices": [choice], "usage": usage, "thinkroom": about}

    async def _watch_for_drift(self, scope: RequestScope, solution: Solution) -> None:
        for signal in self._watch.add(await self._watch.observe(scope.runtime, solution, scope.first_round)):
            self._shared.metrics.drift_alarm.labels(self.name, signal).set(1)
            moved = self._watch.in_words(signal)
            self._shared.notices.warn(f"Drift in the plan {self.name}, {moved}. Plan again from recent requests.")


def _within_callers_cap(solver: Solver, question: Question) -> Solver:
    """Return the solver with the request's own limit on tokens, where that is lower than the plan's."""
    own_cap = question.chat.cap if question.chat else None
    strategy = solver.strategy
    if own_cap is None or strategy.cap is None or strategy.cap <= own_cap:
        return solver
    finish = strategy.finish if (strategy.finish or 0) < own_cap else None
    return replace(solver, strategy=strategy.but(cap=own_cap, finish=finish))


class PassThrough(Service):
    """Sends each request to one model as it is, but for the model's name and settings."""

    passes_through = True

    def __init__(self, shared: Shared, model: Model) -> None:
        super().__init__(model.name, f"Pass requests through to {model.label}", shared)
        self.model = model
        self.models = [model]

    async def complete(self, body: Body, listener: Listener | None) -> Completion:
        is_limited = self._shared.runtime.spend.limit is not None
        if is_limited:
            asking.require_one_choice(body, "Its limit on spending is kept one reply at a time.")
            body = asking.without(body, asking.UNCAPPING_FIELDS)
        elif not self.model.takes_bodies:
            asking.require_one_choice(body, "Its model gives one reply.")
        question = self._question_in(body)
        request = self._request(body, question, needs_cap=is_limited or not self.model.takes_bodies)

        async with self._scope(question, CallMode(), listener) as scope:
            (reply,) = await scope.calls([(self.model, request)])
        self._log_failures([(self.model, reply)])
        if reply.finish == "failed":
            raise self._error_for(scope, [reply])
        return passed_through(reply, self.name)

    def _question_in(self, body: Body) -> Question | None:
        """Return the request as a question, or None for one that only the provider can judge."""
        try:
            return asking.question_in(body)
        except ApiError:
            if not self.model.takes_bodies:
                raise
        if self._shared.record:
            self._shared.notices.warn("Some requests are not in OpenAI's usual form. They are sent, but not recorded.")
        return None

    def _request(self, body: Body, question: Question | None, needs_cap: bool) -> Request:
        chat = question.chat if question else None
        messages = chat.messages if chat else (Message("user", str(body)),)  # it is only counted
        own_cap = max(body.get("max_tokens") or 0, body.get("max_completion_tokens") or 0)
        if own_cap < 1:
            body = asking.without(body, ["max_tokens", "max_completion_tokens"]) if needs_cap else body
            own_cap = self.model.default_cap if needs_cap or self.model.settings.cap else MOST_TOKENS
        fields = chat.fields if chat else None
        verbatim = asking.without(body, ["stream", asking.COLUMNS]) if self.model.takes_bodies else None
        return Request(messages, cap=own_cap, question=question, fields=fields, verbatim=verbatim)
