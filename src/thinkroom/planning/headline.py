"""The first lines of a plan: what to do, in plain words, beside what the user does today."""

from collections.abc import Iterator

from thinkroom.core.plan import Candidate, PlanData
from thinkroom.core.words import achieved, chance_in_words, counted, per_thousand, percent, span, waiting_in_words
from thinkroom.planning.problem import Problem
from thinkroom.planning.shortlist import cost_of, fuller_choice, names_of, safer_choice

Asked = Problem | PlanData
"""Either holds the user's target and limits."""
NEARLY_ALL = 0.99
"""An accuracy above this gets a decimal, so that it does not read as 100%."""


def headline(plan: PlanData) -> str:
    """Return what to do, how often it is right, what it costs and how long it takes. A shortfall comes first."""
    pick = plan.recommended
    if plan.example:
        return "Nothing is recommended."
    if pick is None:
        limits = [f"a budget of {plan.budget} a question"] if plan.budget else []
        limits += [f"a limit of {plan.max_seconds:g} s"] if plan.max_seconds else []
        return f"No candidate fits {' and '.join(limits)}."
    sentences = [shortfall_of(plan), f"{_instruction(pick)}: {_outcome(plan, pick)}{_caveat(plan, pick)}."]
    today = plan.baseline
    if plan.reference_cost is not None:
        sentences.append(f"The reference takes {per_thousand(plan.reference_cost, plan.cost)} per 1,000 questions.")
    elif today and (today.strategy, today.variants) == (pick.strategy, pick.variants):
        sentences.append("That is what you do today.")
    elif today:
        sentences.append(f"Today, one call of {today.variants[0]}: {_outcome(plan, today)}.")
    return " ".join(filter(None, sentences))


def shortfall(asked: Asked, accuracy: float, coverage: float | None) -> str:
    """Return what a pick with this accuracy and coverage fails to do of what was asked, or an empty text."""
    sentences = []
    if asked.target and round(accuracy, 9) < asked.target:
        which = "No candidate within the limits" if asked.budget or asked.max_seconds else "No candidate"
        sentences.append(f"{which} is forecast to reach {_as_typed(asked.target)}; this is the nearest.")
    if asked.precision and not coverage:
        sentences.append(f"No answers can be kept at a precision of {_as_typed(asked.precision)}, so all will abstain.")
    return " ".join(sentences)


def shortfall_of(plan: PlanData) -> str:
    """Return the same for a plan's recommendation."""
    pick = plan.recommended
    return shortfall(plan, pick.measured, pick.coverage) if pick else ""


def answers_to_what_was_asked(plan: PlanData) -> Iterator[str]:
    """Return a line on the target, one on the precision, and one on the knee, where the plan has each."""
    pick = plan.recommended
    if pick is None:
        return
    if plan.target and pick.chance is not None:
        line = f"The chance that it really reaches {_as_typed(plan.target)} is {chance_in_words(pick.chance)}."
        if (safer := safer_choice(plan)) and safer.chance:
            line += f" For a chance of {chance_in_words(safer.chance)}: {_alternative(plan, safer)}."
        yield line
    if pick.precision is not None:
        yield (
            f"It keeps {percent(pick.coverage)} of its answers ({span(pick.coverage_interval)}), with "
            f"{achieved(pick.precision, plan.measure)} ({span(pick.precision_interval)}). "
            + (f"Those with a confidence under {pick.threshold:.2f} abstain." if pick.threshold else "")
        ).strip()
    if fuller := fuller_choice(plan):
        yield f"To keep {percent(fuller.coverage)}: {_alternative(plan, fuller)}."
    if plan.knee:
        yield f"For far less: {_alternative(plan, plan.knee)}. --target or --budget chooses between them."


def _instruction(candidate: Candidate) -> str:
    """Return the candidate's summary, or its spec in a plan from before there were summaries."""
    return candidate.summary or f"Use {candidate.strategy} on {' then '.join(names_of(candidate))}"


def _alternative(plan: PlanData, candidate: Candidate) -> str:
    instruction = _instruction(candidate)
    return f"{instruction[0].lower()}{instruction[1:]}, {_outcome(plan, candidate)}"


def _outcome(plan: PlanData, candidate: Candidate) -> str:
    words = [
        achieved(candidate.measured, plan.measure, 1 if plan.target or candidate.measured > NEARLY_ALL else 0),
        f"{per_thousand(cost_of(plan, candidate), plan.cost)} per 1,000 questions",
    ]
    if candidate.seconds:
        words.append(f"in {waiting_in_words(candidate.seconds)}")
    return ", ".join(words)


def _caveat(plan: PlanData, pick: Candidate) -> str:
    """Return the words for a forecast that was not measured."""
    if pick.basis == "theory":
        return ", by theory alone"
    if not pick.extrapolated:
        return ""
    own_probe = next(probe for probe in plan.probes if (probe.variant or probe.model) == names_of(pick)[0])
    samples = plan.played.calls if plan.played else own_probe.samples
    return f", extrapolated from {counted(samples, 'sample')} a question"


def _as_typed(share: float) -> str:
    return f"{100 * share:g}%"
