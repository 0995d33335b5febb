"""How far a plan's probe can be trusted."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from thinkroom.core.plan import ProbeSummary
from thinkroom.core.words import counted
from thinkroom.forecast.probe import Probe
from thinkroom.planning.decision import Decision
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem

OFTEN = 0.05
"""A share of samples that is large enough to change a forecast by more than its usual error."""
FEW_QUESTIONS = 50
"""Below this, the interval on an accuracy is over 25 points wide."""
QUESTIONS_TO_SEE_VARIETY = 20
"""On fewer questions, answers may all repeat by chance."""


def probe_warnings(problem: Problem, measured: Measurements, decision: Decision) -> Iterator[str]:
    """Return a warning for each weakness of the probe, with its cure."""
    questions = len(measured.questions)
    if not measured.has_right_sample:  # the reason says all that matters
        return
    if questions < FEW_QUESTIONS:
        size = counted(questions, "question")
        yield f"A probe of {size} is too small to decide much. Use {FEW_QUESTIONS} or more."
    if not measured.lists_votes and not problem.strategies:
        yield "One sample a question shows nothing of how a model agrees with itself, so its votes are left out."
    for index, probe in enumerate(measured.summaries):
        if len(problem.planned) > 1:  # models may be alike, and differ in their prompts
            probe = replace(probe, model=problem.names([index])[0])
        if probe.samples < 2 and (measured.lists_votes or problem.strategies):
            yield f"With one sample a question, the votes of {probe.model} are a guess. Use --samples 4."
        yield from _about_samples(probe)
        yield from _about_scores(problem, probe)
        could_vary = probe.samples > 1 and probe.wrong >= OFTEN and questions >= QUESTIONS_TO_SEE_VARIETY
        if could_vary and not _answers_vary(measured.variants[index].probe):
            cause = "If its temperature is 0, votes" if measured.model(index).takes_temperature else "Votes"
            yield f"{probe.model} never varies its answers. {cause} cannot help."
        limit = probe.cap or probe.longest or math.inf
        caps = [setup.strategy.cap or probe.cap or math.inf for setup in decision.forecasts if index in setup.team]
        if probe.cut_off and any(cap > limit for cap in caps):
            yield (
                f"Candidates with a cap above {limit:,} reach past the probe of {probe.model}. "
                "Their forecasts and tokens are lower bounds."
            )


def _about_samples(probe: ProbeSummary) -> Iterator[str]:
    if probe.cut_off >= OFTEN:
        where = f" at {probe.cap:,} tokens" if probe.cap else ""
        yield (
            f"{probe.cut_off:.0%} of the samples of {probe.model} were cut off{where}. "
            "Longer replies may help: probe again with a higher --cap."
        )
    if probe.unparsed >= OFTEN:
        yield f"{probe.unparsed:.0%} of the samples of {probe.model} state no answer. Check --prompt and --grader."
    if probe.failed:
        yield f"{probe.failed:.1%} of the calls to {probe.model} failed, and count against it."


def _about_scores(problem: Problem, probe: ProbeSummary) -> Iterator[str]:
    scores = probe.scores
    has_verifier = problem.inputs.grading.verifier is not None
    if scores is None:
        if has_verifier and problem.may_use_scores:
            yield f"The verifier scored no sample of {probe.model}."
        elif any(strategy.needs_scores for strategy in problem.strategies):
            yield f"The samples of {probe.model} have no scores, so best takes the first answer. Add --verifier."
        return
    if scores.missing >= OFTEN:
        cure = "" if has_verifier or problem.inputs.are_recorded else " If they were stored so, name a new --ledger."
        yield f"{scores.missing:.0%} of the answers of {probe.model} have no score.{cure}"
    if has_verifier and not scores.used:
        yield f"On {probe.model}, the verifier does not clearly tell the better answers, so it is not relied on."
    is_from_file = problem.inputs.are_recorded and not has_verifier
    if is_from_file and scores.used and scores.auc == 1:
        yield f"The scores of {probe.model} match the grades exactly. If they saw gold answers, forecasts are too high."


def _answers_vary(probe: Probe) -> bool:
    """Say whether any question got two different answers."""
    return probe.rights_differ or bool(((probe.counts() > 0).sum(1) > 1).any())
