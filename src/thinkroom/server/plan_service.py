"""Answering requests with a plan."""

from dataclasses import replace

from thinkroom.core.call import Listener, Reply
from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.runtime.answers import Solution, solve
from thinkroom.runtime.deploy import is_edited
from thinkroom.runtime.deployment import Deployment
from thinkroom.server import asking
from thinkroom.server.asking import Body
from thinkroom.server.completions import Completion, choice_of, chosen_reply, heading, usage_of
from thinkroom.server.drift import DriftWatch
from thinkroom.server.errors import bad_request
from thinkroom.server.scope import RequestScope
from thinkroom.server.services import Service, Shared
from thinkroom.strategies.context import Solver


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
            raise self._error_for(scope, [turn.reply for turn in solution.attempts])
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
