"""Test a plan's recommendation against a single call, on questions that its probe did not use."""

from dataclasses import replace

from msgspec import structs

from thinkroom.comparison.arms import SolverArm
from thinkroom.comparison.asking import units_of
from thinkroom.comparison.trial import Trial
from thinkroom.core.plan import Confirmation
from thinkroom.evidence.contest import Contest
from thinkroom.planning.decision import Decision
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.runtime.deploy import with_room_for
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single

ALPHA = 0.05
MARGIN = 0.01
"""With ALPHA, the defaults of `compare`: the chance of a false claim, and a gap that is too small to matter."""
PICK, SINGLE = 0, 1


async def confirm(scope: Scope, problem: Problem, measured: Measurements, decision: Decision) -> Confirmation | None:
    """Return what the held-back questions show, or None where there are none, or nothing to test or spend."""
    pick = decision.pick
    if pick is None or not problem.held_back:
        return None
    inputs = problem.inputs
    variants = [inputs.variants[index] for index in pick.team]
    longest = max(measured.summaries[index].longest or 0 for index in pick.team)
    strategy = with_room_for(pick.strategy, [variant.model for variant in variants], longest)
    picked = replace(
        inputs.solver(strategy, variants), stopping_table=pick.table, weighing=decision.forecasts[pick].weighing
    )
    probes_cap = measured.variants[pick.team[-1]].cap
    is_the_single_call = strategy in (Single(), Single(cap=probes_cap))
    single = picked if is_the_single_call else inputs.solver(Single(cap=probes_cap), variants[-1:])

    contest = Contest(2, ALPHA, MARGIN)
    trial = Trial(scope, [SolverArm("", picked), SolverArm("", single)], contest)
    await trial.run(units_of(problem.held_back, problem.seed, inputs.task.columns))
    if not trial.used:
        return None
    last_look = trial.history(PICK, SINGLE)[-1]
    seen = Confirmation(
        verdict="worse" if contest.winner == SINGLE else contest.verdict,
        questions_used=trial.used,
        e_value=last_look.e_value,
        accuracy=trial.accuracy(PICK),
        tokens=trial.tally.totals[PICK].mean_tokens,
        gain=last_look.difference,
        gain_interval=(last_look.low, last_look.high),
        strategy=str(pick.strategy),
        more_questions=trial.more_questions(),
    )
    if is_the_single_call:  # its accuracy and tokens are news, but it cannot differ from itself
        return structs.replace(seen, verdict="equivalent", gain=0.0, gain_interval=(0.0, 0.0), more_questions=None)
    return seen
