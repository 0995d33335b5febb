"""Why a plan recommends what it does, and how far its probe can be trusted."""

import math
from collections.abc import Iterator, Sequence

from thinkroom.core.plan import PlanData
from thinkroom.core.shares import Z
from thinkroom.core.words import cost_in_words, counted, points
from thinkroom.forecast.choice import best, fitting
from thinkroom.forecast.intervals import gap_errors, gap_interval
from thinkroom.forecast.option import Arm, Option

OFTEN = 0.05
FEW_QUESTIONS = 50
STILL_RISING = 0.01


def reason(
    plan: PlanData, options: Sequence[Option], pick: Option | None, single: Option | None, arms: Sequence[Arm]
) -> str:
    if pick is None or single is None:
        unit = plan.budget.unit if plan.budget else plan.cost
        cheapest = min(options, key=lambda option: option.cost.in_unit(unit))
        return f"The cheapest candidate, {cheapest.spec}, takes {cost_in_words(cheapest.cost.in_unit(unit), unit)}."
    if not any(probe.accuracy for probe in plan.probes):
        return "No sample was right, so nothing can be weighed. Check the answer column, --grader, --prompt and --cap."
    parts = [_gain(plan, pick, single), _cap(pick, arms), _limit(plan, options, pick)]
    return " ".join(filter(None, parts))


def _gain(plan: PlanData, pick: Option, single: Option) -> str:
    gain = pick.accuracy - single.accuracy
    if pick.spec.name == "cascade":
        cheap = plan.models[pick.arms[0]]
        return f"{cheap} agrees with itself on {pick.shares[0]:.0%} of questions, and only the rest go further."
    if pick.spec.name == "single":
        return ""
    early = pick.spec.name == "vote" and pick.cost.calls < pick.spec["n"] - 0.05
    stops = f", and stopping once replies agree takes {pick.cost.calls:.1f} calls on average" if early else ""
    return f"It {'gains' if gain >= 0 else 'loses'} {points(abs(gain))} on a single call{stops}."


def _cap(pick: Option, arms: Sequence[Arm]) -> str:
    probe = arms[pick.arms[0]].votes.probe
    cut = float(probe.mean(probe.tokens > (pick.spec.cap or math.inf)).mean())
    return f"The cap drops the longest {cut:.0%} of replies." if cut >= 0.005 else ""


def _limit(plan: PlanData, options: Sequence[Option], pick: Option) -> str:
    top = best(options, plan.cost)
    more = top.accuracy - pick.accuracy
    if more > plan.tolerance / 100 + 1e-9:
        unit = plan.budget.unit if plan.budget else plan.cost
        return f"The budget is the limit: {cost_in_words(top.cost.in_unit(unit), unit)} would buy {points(more)} more."
    fixed = [o for o in options if o.arms == top.arms and o.spec.name in ("single", "vote") and not o.rule]
    most = max((o.spec.most_calls(1) for o in fixed), default=0)
    fewer = [o.accuracy for o in fixed if 2 * o.spec.most_calls(1) <= most]
    if fewer and (rise := max(o.accuracy for o in fixed) - max(fewer)) > max(STILL_RISING, plan.tolerance / 100):
        return (
            f"Votes were still gaining at {most} calls, the most that were considered: "
            f"the last half of them added {points(rise)}. Raise --max-calls to see further."
        )
    if all(option.cost.in_unit(plan.cost) <= pick.cost.in_unit(plan.cost) for option in options):
        return "No dearer candidate was considered."
    probe = plan.probes[pick.arms[-1]]
    cause = "Votes level off"
    if pick.accuracy > 0.97:
        cause = "Few errors are left"
    elif (probe.repeated_errors or 0) >= 0.3:
        cause = f"Errors repeat (two wrong samples agree {probe.repeated_errors:.0%} of the time)"
    return f"{cause}, so spending more buys under {points(math.floor(more * 1000 + 1) / 1000)}."


def close_calls(plan: PlanData, options: Sequence[Option], pick: Option, single: Option) -> Iterator[str]:
    """For each doubt that could change the decision, whether more questions or more samples would settle it."""
    rivals = [(single, "a single call")] if pick.cost.calls > 1 and pick.accuracy > single.accuracy else []
    others = [option for option in fitting(options, plan.budget) if option.arms[-1] != pick.arms[-1]]
    if others:
        rival = best(others, plan.cost)
        rivals.append((rival, f"{rival.spec} on {plan.models[rival.arms[-1]]}"))
    elif pick.cost.calls <= 1 and (rival := best(fitting(options, plan.budget), plan.cost)) is not pick:
        rivals.append((rival, str(rival.spec)))
    for rival, name in rivals:
        low, high = gap_interval(pick, rival)
        slack = 0.0 if rival is single else plan.tolerance / 100
        if low >= -slack:
            continue
        questions, samples = gap_errors(pick, rival)
        margin = max(0.0, pick.accuracy - rival.accuracy + slack) / Z
        cure = "The two are too alike for any probe of a usual size to part."
        if samples > questions:
            cure = f"More samples would help most: try --samples {2 * plan.probes[pick.arms[-1]].samples}."
        elif margin > samples and (need := plan.questions * questions**2 / (margin**2 - samples**2)) < 20_000:
            about = max(plan.questions + 10, round(need * 1.1, -1))
            cure = f"More questions would settle it, not more samples: about {about:,.0f} in all."
        yield f"Close call against {name}: the gap is {100 * low:+.1f} to {100 * high:+.1f} points. {cure}"


def probe_warnings(plan: PlanData, options: Sequence[Option]) -> Iterator[str]:
    if plan.questions < FEW_QUESTIONS:
        size = counted(plan.questions, "question")
        yield f"A probe of {size} is too small to decide much. Use {FEW_QUESTIONS} or more."
    for index, probe in enumerate(plan.probes):
        if probe.samples < 2:
            yield f"With one sample a question, the votes of {probe.model} are a guess. Use --samples 4."
        if probe.cut_off >= OFTEN:
            yield (
                f"{probe.cut_off:.0%} of the samples of {probe.model} were cut off"
                + (f" at {probe.cap:,} tokens" if probe.cap else "")
                + ". Thinking longer may pay: probe again with a higher --cap."
            )
        if probe.unparsed >= OFTEN:
            yield f"{probe.unparsed:.0%} of the samples of {probe.model} state no answer. Check --prompt and --grader."
        if probe.failed:
            yield f"{probe.failed:.1%} of the calls to {probe.model} failed, and count against its accuracy."
        if probe.samples > 1 and probe.wrong >= OFTEN and probe.repeated_errors == 1 and plan.questions >= 20:
            yield f"{probe.model} never varies its errors. If its temperature is 0, votes cannot help."
        limit = probe.cap or probe.longest or math.inf
        if probe.cut_off and any(index in o.arms and (o.spec.cap or probe.cap or math.inf) > limit for o in options):
            yield (
                f"Candidates with a cap above {limit:,} reach past the probe of {probe.model}. "
                "Their accuracy and tokens are lower bounds."
            )
