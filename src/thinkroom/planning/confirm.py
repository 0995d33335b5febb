"""Test a plan's recommendation against a single call, on questions that its probe did not use."""

from thinkroom.calls.gate import Gate
from thinkroom.comparison.arms import Solving
from thinkroom.comparison.command import Rules, conclude
from thinkroom.comparison.trial import Trial, units_of
from thinkroom.core.errors import InputError
from thinkroom.core.plan import Confirmation, PlanData
from thinkroom.core.question import Question
from thinkroom.core.spec import Spec
from thinkroom.evidence.contest import Contest
from thinkroom.runtime.deploy import solver_for
from thinkroom.runtime.inputs import Inputs, fingerprint
from thinkroom.runtime.options import Options
from thinkroom.runtime.solving import Solver

PROBE_SHARE = 0.4


def held_back(inputs: Inputs, probed: list[Question]) -> list[Question]:
    seen = set(map(fingerprint, probed))
    if not (rest := [question for question in inputs.unlimited if fingerprint(question) not in seen]):
        raise InputError("--confirm needs questions that the probe does not use. Lower --limit, or add questions.")
    return rest


async def confirm(
    gate: Gate, inputs: Inputs, plan: PlanData, questions: list[Question], seed: int
) -> Confirmation | None:
    if not plan.recommended:
        return None
    pick = solver_for(plan, plan.recommended, inputs, Options())
    cap = plan.probes[plan.models.index(plan.recommended.models[-1])].cap
    single = Solver(Spec.of("single", cap=cap), pick.models[-1:], inputs.task, inputs.grader)
    rules, units = Rules(), units_of(questions, seed)
    trial = Trial(gate, [Solving("", pick), Solving("", single)], Contest(2, rules.alpha, rules.margin / 100))
    await trial.run(units)
    result = conclude(trial, len(units), rules)
    if not result.arms:
        return None
    last = trial.history(0, 1)[-1]
    return Confirmation(
        verdict="worse" if result.winner == 1 else result.verdict,
        questions_used=result.questions_used,
        e_value=last.e_value,
        accuracy=result.arms[0].accuracy,
        tokens=result.arms[0].tokens,
        gain=last.difference,
        gain_interval=(last.low, last.high),
        more_questions=result.more_questions,
    )
