"""The page of a plan."""

from collections.abc import Iterator, Sequence

from thinkroom.core.plan import Candidate, PlanData
from thinkroom.core.words import cost_in_words, money, number, percent, span
from thinkroom.report.page import Page, Table, origin, spent, unmeasured

SHOWN = 8


def page(plan: PlanData) -> Page:
    if not plan.candidates:
        return unmeasured("Plan", plan)
    several, pick = len(plan.models) > 1, plan.recommended
    decision = f"No candidate fits a budget of {plan.budget} a question."
    if pick:
        on = f" on {' then '.join(pick.models)}" if several else ""
        cost = cost_in_words(cost_of(plan, pick), plan.cost)
        decision = f"Use {pick.strategy}{on}: about {pick.accuracy:.0%} right for {cost}."
    output_only = " Tokens are output only." if plan.tokens_basis == "output" else ""
    samples = " and ".join(dict.fromkeys(str(probe.samples) for probe in plan.probes))
    source = f"Forecast from {plan.questions:,} questions with up to {samples} samples each, {origin(plan.models)}."
    return Page(
        "Plan",
        decision,
        [plan.reason, *_confirmation(plan)],
        [
            _candidates(plan, _shortlist(plan)),
            _probes(plan),
            _candidates(plan, plan.candidates, "All candidates"),
        ],
        [
            *_reading(plan),
            *plan.advice,
            f"{source}{output_only}" + " Only new questions can confirm it." * (not plan.confirmation),
            *spent(plan),
        ],
        [
            "A cap only cuts a reply short, so one set of samples serves every cap. Votes are played on simulated "
            "continuations of each question, from a model of agreement and length that is pooled over all questions.",
            f"The recommendation is the cheapest candidate within {plan.tolerance:g} points of the best that fits "
            "the budget. Intervals are 95%, for new questions of the same kind.",
        ],
    )


def cost_of(plan: PlanData, candidate: Candidate) -> float:
    return float(getattr(candidate, plan.cost))


def _confirmation(plan: PlanData) -> Iterator[str]:
    if (seen := plan.confirmation) and (pick := plan.recommended):
        verdict = {
            "better": "proven better than a single call",
            "worse": "proven worse than a single call",
            "equivalent": "proven within a point of a single call",
            "undecided": "not yet proven different from a single call",
        }[seen.verdict]
        more = f" About {seen.more_questions:,} more would settle it." if seen.more_questions else ""
        yield (
            f"On {seen.questions_used:,} new questions it is {verdict}: {percent(seen.accuracy)} right (forecast "
            f"{percent(pick.accuracy)}), a gain of {span(seen.gain_interval, signed=True)} points (forecast "
            f"{100 * pick.gain:+z.1f}), for {number(seen.tokens)} tokens (forecast {number(pick.tokens)}).{more}"
        )


def _reading(plan: PlanData) -> Iterator[str]:
    if any(candidate.basis == "theory" for candidate in plan.candidates):
        yield "* rests on theory alone: reading is taken to change nothing but the room to think."
    if plan.reading:
        yield plan.reading.sentence
    for seen in plan.revisions:
        on = f" on {'+'.join(seen.models)}" if len(plan.models) > 1 else ""
        yield (
            f"In the probe, {seen.strategy}{on} fixed {seen.fixed} of {seen.wrong_before} wrong drafts "
            f"and broke {seen.broken} of {seen.revisions - seen.wrong_before} right ones."
        )
    if plan.theory and (size := plan.theory["best_group"]):
        collapse = plan.theory["collapse_group"]
        end = f", and a collapse from {collapse:.1f}" if collapse else ""
        yield f"For this window, the closed form puts a debate's best size at {size:.1f} agents{end}."


def _shortlist(plan: PlanData) -> list[Candidate]:
    """The recommendation, the best of each kind of strategy, and a few steps of the frontier."""
    if len(plan.candidates) <= SHOWN + 4:
        return plan.candidates
    kinds: dict[tuple[str, ...], Candidate] = {}
    for candidate in sorted(plan.candidates, key=lambda c: (c.accuracy, cost_of(plan, c))):
        name = candidate.strategy.partition(":")[0]
        kinds[name, *(candidate.models if name == "single" else ())] = candidate
    shown = [*filter(None, [plan.recommended]), *kinds.values()]
    shown += [c for c in plan.candidates if c.strategy.partition(",cap")[0] == "vote:n=5"][-1:]
    floor = min(candidate.accuracy for candidate in kinds.values())
    steps = [c for c in plan.candidates if c.frontier and c.accuracy > floor]
    shown += [steps[len(steps) * step // 4] for step in (1, 2, 3) if steps]
    return sorted({id(c): c for c in shown}.values(), key=lambda candidate: cost_of(plan, candidate))


def _candidates(plan: PlanData, candidates: Sequence[Candidate], title: str = "") -> Table:
    several, priced = len(plan.models) > 1, plan.cost == "usd"
    rows = [
        [
            c.strategy + (" *" if c.basis == "theory" else ""),
            *["+".join(str(plan.models.index(model) + 1) for model in c.models)] * several,
            percent(c.accuracy),
            span(c.interval),
            f"{100 * c.gain:+z.1f}",
            number(c.tokens),
            *[money(c.usd)] * priced,
            number(c.calls, 1),
            number(c.rounds, 1),
        ]
        for c in candidates
    ]
    header = ["strategy", *["model"] * several, "accuracy", "95% interval", "gain", "tokens", *["cost"] * priced]
    marked = next((row for row, candidate in enumerate(candidates) if candidate == plan.recommended), None)
    return Table([*header, "calls", "rounds"], rows, title, 1 + several, marked, detail=bool(title))


def _probes(plan: PlanData) -> Table:
    several = len(plan.models) > 1
    rows = [
        [f"{at} " * several + p.model, *map(percent, (p.accuracy, p.wrong, p.cut_off, p.unparsed, p.failed))]
        for at, p in enumerate(plan.probes, 1)
    ]
    return Table(["samples of", "right", "wrong", "cut off", "unparsed", "failed"], rows)
