"""Taking out of a plan all that would pass agreement, or a guessed grade, for a measured accuracy."""

from msgspec.structs import asdict, replace

from thinkroom.core.mistakes import Breakdown
from thinkroom.core.plan import ProbeSummary
from thinkroom.core.unknowns import mean_known, total
from thinkroom.planning.decision import Decision
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.planning.result import Plan
from thinkroom.planning.unlabelled.regraded import Regraded
from thinkroom.planning.unlabelled.settling import settling
from thinkroom.runtime.costs import cost_of
from thinkroom.strategies.context import Turn


def as_it_was_graded(plan: Plan, problem: Problem, measured: Measurements, decision: Decision) -> Plan:
    """Return the plan with what it rests on. One whose probe had gold answers is returned as it is."""
    regraded = measured.regraded
    plan = replace(plan, to_label=measured.to_label)
    if regraded and regraded.reference:
        probes = [replace(_bare(probe), accuracy=None, agreement=probe.accuracy) for probe in plan.probes]
        return replace(
            plan,
            measure="agreement",
            reference=regraded.reference,
            reference_cost=_reference_cost(plan, regraded),
            labels_used=0,
            probes=probes,
        )
    if regraded is None or regraded.correction is None:
        return plan

    correction = regraded.correction
    accuracies = [correction.one_call(variant).mean for variant in measured.variants]
    scores = {sample.score for sampled in measured.as_known for sample in sampled.samples}
    advice = settling(problem, measured, decision)
    return replace(
        plan,
        measure="score" if scores - {0, 1, None} else "accuracy",
        labels_used=correction.sample.labels,
        judge_agreement=regraded.judge_agreement,
        more_labels=advice.more_labels if advice else None,
        advice=[*plan.advice, advice.sentence] if advice else plan.advice,
        probes=list(map(_with_accuracy, plan.probes, accuracies)),
        played=None,  # it was played on guessed grades too
    )


def _reference_cost(plan: Plan, regraded: Regraded) -> float | None:
    """Return the mean cost of the reference's calls, in the plan's unit."""

    def cost(turn: Turn) -> float | None:
        if plan.cost == "usd":
            return cost_of(turn.variant.model, turn.reply, regraded.reference_price)
        if plan.cost == "calls":
            return 1
        return turn.output_tokens if plan.tokens_basis == "output" else total([turn.input_tokens, turn.output_tokens])

    return mean_known(map(cost, regraded.reference_turns))


def _bare(probe: ProbeSummary) -> ProbeSummary:
    """Return the summary without the figures that only real grades of all the questions can give."""
    return replace(
        probe, repeated_errors=None, error_correlation=None, strongest_error_share=None, **asdict(Breakdown())
    )


def _with_accuracy(probe: ProbeSummary, accuracy: float) -> ProbeSummary:
    """Return the summary with its estimated accuracy, which cannot pass the share of samples that gave an answer."""
    answered = 1 - probe.cut_off - probe.unparsed - probe.failed
    accuracy = min(accuracy, answered)
    scale = accuracy / probe.measured if probe.measured else 0.0
    by_cap = [(cap, scale * share) for cap, share in probe.by_cap]
    scores = probe.scores and replace(probe.scores, auc=None)  # it was taken on guessed grades too
    return replace(_bare(probe), accuracy=accuracy, wrong=answered - accuracy, by_cap=by_cap, scores=scores)
