"""The page of a plan."""

from collections.abc import Iterator
from dataclasses import replace

from thinkroom.core.plan import PlanData
from thinkroom.core.words import achieved, counted, number, percent, span
from thinkroom.planning.headline import answers_to_what_was_asked, headline, shortfall_of
from thinkroom.planning.shortlist import asks_about_reading, names_of
from thinkroom.planning.tables_page import all_candidates, main_candidates, probes
from thinkroom.planning.unlabelled import wording
from thinkroom.report.glossary import TASK_WORDS
from thinkroom.report.mistakes import breakdown_tables
from thinkroom.report.page import Page, origin, spent, unmeasured

MOST_REVISION_NOTES = 2
"""More lines than this on what revisions did are left to the report."""
_WORDS_UNDER_AGREEMENT = {
    "confidence": "An answer's confidence is the estimated chance that it agrees with the reference.",
    "precision": "Precision is the agreement of the answers on which a plan does not abstain.",
}
"""Without gold answers, no word on the page may claim that an answer is right."""
_VERDICTS = {
    "better": "proven better than a single call",
    "worse": "proven worse than a single call",
    "equivalent": "proven within a point of a single call",
    "undecided": "not yet proven different from a single call",
}


def page(plan: PlanData) -> Page:
    """Return the recommendation, its reasons and the candidates."""
    if not plan.candidates:
        if plan.to_label is not None:
            decision = "Nothing can be forecast until some rows are labelled."
            return Page("Plan", decision, list(wording.about_the_sheet(plan)), notes=spent(plan))
        nothing = unmeasured("Plan", plan)
        return replace(nothing, lines=nothing.lines + plan.advice)
    reason = plan.reason.removeprefix(shortfall_of(plan)).strip()  # the headline has said that
    reading = [] if _is_reading_left_to_the_report(plan) else _reading(plan)
    lines = [*wording.what_it_rests_on(plan), *answers_to_what_was_asked(plan), reason, *_confirmation(plan)]
    notes = [*_played(plan), *plan.advice, *reading, *_dropped(plan), _source(plan), *wording.about_the_sheet(plan)]
    return Page(
        title="Plan",
        decision=headline(plan),
        lines=list(filter(None, lines)),
        tables=[
            main_candidates(plan),
            probes(plan),
            *breakdown_tables({probe.variant or probe.model: probe for probe in plan.probes}),
            all_candidates(plan),
        ],
        failures=plan.failures,
        notes=[*notes, *spent(plan)],
        method=list(_method(plan)),
        names=[probe.variant or probe.model for probe in plan.probes],
        glossary=TASK_WORDS | _WORDS_UNDER_AGREEMENT if plan.reference else TASK_WORDS,
    )


def _method(plan: PlanData) -> Iterator[str]:
    if any(candidate.calls > 1 for candidate in plan.candidates):
        yield (
            "The forecasts come from the probe's samples. A vote is replayed on the real samples as far as they go, "
            "and then on simulated ones that follow the pattern of all the questions. The further a vote goes past "
            "the real samples, the wider its interval is."
        )
    if any(len(probe.by_cap) > 1 for probe in plan.probes):
        yield "A lower cap only cuts a reply short, so the same samples show what would happen under each cap."
    yield from wording.method(plan)
    if any(candidate.weighing for candidate in plan.candidates):
        better = (
            "an answer that agrees scores above one that differs"
            if plan.reference
            else "a right answer scores above a wrong one"
        )
        yield (
            "Weighted votes, and cascades with a rule, trust each reply as far as the probe showed that its model, "
            "its score and its length can be trusted. Each is the best of many that were tried, so its forecast is "
            "lowered by the luck that a test on held-out questions reveals. "
            f"A score's AUC is the chance that {better}."
        )
    aim = f"is within {plan.tolerance:g} points of the best"
    if plan.target:
        aim = "reaches the target"
    elif plan.precision:
        aim = f"has a coverage within {plan.tolerance:g} points of the highest"
    yield (
        f"The plan looks for the cheapest candidate that {aim} and stays within your limits. It passes over a "
        "candidate if the evidence for its extra cost is weak, or if its cap is risky. Intervals are 95% intervals, "
        "for new questions of the same kind."
    )
    if plan.baseline and plan.baseline.seconds:
        yield (
            "Waiting time adds up the slowest call of each round. It counts only the models' own time, and leaves out "
            "queues and retries."
        )
    if _is_reading_left_to_the_report(plan):
        yield from _reading(plan)
    if len(plan.revisions) > MOST_REVISION_NOTES:
        yield from _revisions(plan)


def _is_reading_left_to_the_report(plan: PlanData) -> bool:
    return not plan.revisions and not asks_about_reading(plan)


def _source(plan: PlanData) -> str:
    kept = [probe for probe in plan.probes if probe.dropped_after is None]
    counts = [probe.mean_samples or probe.samples for probe in kept]
    samples = " to ".join(dict.fromkeys(f"{count:.3g}" for count in (min(counts), max(counts))))
    each = "1 sample" if samples == "1" else f"a mean of {samples} samples"
    source = f"The forecasts come from {counted(plan.questions, 'question')} with {each} each, {origin(plan.models)}."
    if plan.tokens_basis == "output":
        source += " Tokens are output only, as the input was not counted."
    if plan.recommended and not plan.confirmation:
        source += " Only new questions can confirm them."
    return source


def _dropped(plan: PlanData) -> Iterator[str]:
    if dropped := sum(probe.dropped_after is not None for probe in plan.probes):
        yield (
            f"The probe dropped {dropped} of {len(plan.probes)} variants early, because each fell behind another that "
            "costs no more for a right answer. Their figures rest on fewer samples. To see the votes of one, plan it "
            "alone."
        )


def _played(plan: PlanData) -> Iterator[str]:
    if played := plan.played:
        yield (
            f"As a check on the forecast, the recommendation was replayed on the probe's samples, with at most "
            f"{played.calls} calls. There it gained "
            f"{100 * played.gain:+z.1f} points ({span(played.gain_interval, signed=True)})."
        )


def _confirmation(plan: PlanData) -> Iterator[str]:
    seen = plan.confirmation
    if seen is None or plan.recommended is None:
        return
    tested = plan.recommended
    subject = "it"
    if seen.strategy not in (None, tested.strategy):  # it gave way to one call of its last model
        refuted = (each for each in plan.candidates if each.strategy == seen.strategy and each.objection)
        tested = next(each for each in refuted if names_of(each)[-1:] == names_of(tested))
        subject = f"{tested.strategy}, which the probe favoured,"
    accuracy = f"{achieved(seen.accuracy, plan.measure)} (forecast {percent(tested.measured)})"
    tokens = f"for {number(seen.tokens)} tokens (forecast {number(tested.tokens)})"
    if seen.gain_interval == (0, 0):  # the pick is itself the single call
        yield f"On {seen.questions_used:,} new questions it got {accuracy}, {tokens}."
        return
    gain = f"a gain of {span(seen.gain_interval, signed=True)} points (forecast {100 * tested.gain:+z.1f})"
    more = f" About {seen.more_questions:,} more would settle it." if seen.more_questions else ""
    verdict = _VERDICTS[seen.verdict]
    yield f"On {seen.questions_used:,} new questions {subject} is {verdict}: {accuracy}, {gain}, {tokens}.{more}"


def _reading(plan: PlanData) -> Iterator[str]:
    if any(candidate.basis == "theory" for candidate in plan.candidates):
        yield (
            "A forecast marked * rests on theory alone. It assumes that reading other replies changes nothing but the "
            "room that is left to think."
        )
    if plan.reading:
        yield plan.reading.sentence
    if len(plan.revisions) <= MOST_REVISION_NOTES:
        yield from _revisions(plan)
    if plan.theory and plan.theory["best_group"]:
        size = plan.theory["best_group"]
        collapse = plan.theory["collapse_group"]
        end = f" From {collapse:.1f} agents, the group would favour a wrong answer." if collapse else ""
        yield f"In this window, theory puts the best size of a debate at {size:.1f} agents.{end}"


def _revisions(plan: PlanData) -> Iterator[str]:
    for seen in plan.revisions:
        on = f" on {'+'.join(seen.variants or seen.models)}" if len(plan.probes) > 1 else ""
        yield (
            f"In the probe, {seen.strategy}{on} fixed {seen.fixed} of {seen.wrong_before} wrong drafts "
            f"and broke {seen.broken} of {seen.revisions - seen.wrong_before} right ones."
        )
