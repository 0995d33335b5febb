"""From graded samples to the numbers that the forecaster takes, and to the summary that the user reads."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from msgspec.structs import asdict

from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.core.mistakes import Breakdown
from thinkroom.core.plan import ProbeSummary, TokensBasis
from thinkroom.core.price import Price
from thinkroom.core.room import MESSAGE
from thinkroom.forecast.error_shares import error_correlation, strongest_error_share
from thinkroom.forecast.part_votes import PartVoteForecaster
from thinkroom.forecast.probe import RIGHT, Floats, Probe, padded
from thinkroom.forecast.result import ProbedVariant
from thinkroom.forecast.trust import fit_trust, summarise_scores
from thinkroom.forecast.vote_forecaster import VoteForecaster
from thinkroom.planning.parts import has_parts, parts_of
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import Sample, SampledQuestion
from thinkroom.runtime.mistakes import BreakdownTally
from thinkroom.strategies.context import why_no_answer

Rows = list[list[Sample]]
"""One variant's samples: a row for each question."""
CURVE_POINTS = 21
"""The caps at which one call's accuracy is reported: every twentieth of the replies' lengths."""


def rows_of(questions: Sequence[SampledQuestion], variant: int) -> Rows:
    """Return the samples of the variant at this place in the plan."""
    return [question.by_variant[variant] for question in questions]


def tokens_basis(questions: Sequence[SampledQuestion]) -> TokensBasis | None:
    """Return which tokens every variant reported, so that the plan counts the same ones for all."""
    usages = [
        [sample.turn.reply.usage for row in rows_of(questions, variant) for sample in row]
        for variant in range(len(questions[0].by_variant))
    ]
    if not all(any(usage.output for usage in own) for own in usages):
        return None
    return "input+output" if all(any(usage.input for usage in own) for own in usages) else "output"


def probed_variant(
    problem: Problem,
    questions: Sequence[SampledQuestion],
    index: int,
    basis: TokensBasis | None,
    price: Price | None,
    warn: Callable[[str], None],
) -> ProbedVariant:
    """Return one variant's samples as the forecaster takes them. With no token counts, every reply has length 1."""
    rows = rows_of(questions, index)
    lengths = [[sample.turn.output_tokens if basis else 1 for sample in row] for row in rows]
    if unknown := sum(row.count(None) for row in lengths):
        label = rows[0][0].turn.variant.label
        warn(f"{unknown} samples of {label} have no token count; their question's mean stands in.")
    codes = [[sample.code for sample in row] for row in rows]
    probe = Probe.of(codes, _filled(lengths), list(map(_right_groups, rows)))
    votes = VoteForecaster(probe, problem.max_calls, problem.seed)
    if has_parts(questions):
        scores = _scores(rows)
        probe = replace(probe, scores=padded(scores, 0.0))
        votes = PartVoteForecaster(probe, parts_of(questions, index, scores), problem.max_calls, problem.seed)

    seconds = [[np.nan if sample.turn.seconds is None else sample.turn.seconds for sample in row] for row in rows]
    prompt_tokens = np.zeros(len(rows))
    if basis == "input+output":
        read = _filled([[sample.turn.input_tokens for sample in row] for row in rows])
        prompt_tokens = np.array([np.mean(row) for row in read])
    return ProbedVariant(
        votes=votes,
        seconds=padded(seconds, np.nan),
        place=index,
        recorded_usd=None if price else _recorded_usd(rows, probe, warn),
        prompt_tokens=prompt_tokens,
        rates=price.at(float(prompt_tokens.mean())) if price else None,
        cap=cap_of(rows, lengths_known=basis is not None),
        lengths_known=basis is not None,
        forced=float(np.mean([sample.turn.forced is not None for row in rows for sample in row])),
    )


def has_recorded_costs(rows: Rows) -> bool:
    """Say whether a file gave the cost of most of these samples."""
    return bool(np.mean([sample.turn.reply.usd is not None for row in rows for sample in row]) > 1 / 2)


def _recorded_usd(rows: Rows, probe: Probe, warn: Callable[[str], None]) -> Floats | None:
    """Return the mean cost of a call of each question, if a file recorded it."""
    if not has_recorded_costs(rows):
        return None
    costs = [[sample.turn.reply.usd for sample in row] for row in rows]
    if unknown := sum(row.count(None) for row in costs):
        warn(f"{unknown} samples of {rows[0][0].turn.variant.label} have no cost; their question's mean stands in.")
    return probe.mean(padded(_filled(costs), 0.0))


def _scores(rows: Rows) -> list[list[float]]:
    """Return each sample's score. Where the judge failed, the mean of its question's other answers stands in."""
    of_answers = _filled([[sample.score for sample in row if sample.group is not None] for row in rows])
    scores = []
    for row, own in zip(rows, map(iter, of_answers), strict=True):
        scores.append([0.0 if sample.group is None else next(own) for sample in row])
    return scores


def _right_groups(row: list[Sample]) -> list[int]:
    """Number a question's distinct right answers from 0, and return each sample's number. Other samples get 0."""
    numbers: dict[int | None, int] = {}
    return [numbers.setdefault(sample.group, len(numbers)) if sample.is_right else 0 for sample in row]


def cap_of(rows: Rows, lengths_known: bool) -> int | None:
    """Return the cap under which the samples were drawn, if they had one."""
    turns = [sample.turn for row in rows for sample in row]
    caps = [turn.reply.cap for turn in turns if turn.reply.cap]
    if lengths_known and (turns[0].variant.model.is_recorded or not caps):
        # A file does not state its cap, but shows it where all cut-off replies are as long as the longest.
        longest = max(turn.output_tokens or 0 for turn in turns)
        cut_off_at = {turn.reply.usage.output for turn in turns if turn.reply.finish == "length"}
        if cut_off_at == {longest}:
            return longest
    return max(caps, default=None)


def _filled(rows: Sequence[Sequence[float | None]]) -> list[list[float]]:
    """Return the counts, with each unknown one replaced by its question's mean, or by the mean of all."""
    if not any(None in row for row in rows):
        return cast(list[list[float]], rows)
    known = [[count for count in row if count is not None] for row in rows]
    overall = sum(map(sum, known)) / max(1, sum(map(len, known)))
    means = [sum(row) / len(row) if row else overall for row in known]
    return [[mean if count is None else count for count in row] for row, mean in zip(rows, means, strict=True)]


def summarise(questions: Sequence[SampledQuestion], index: int, variant: ProbedVariant) -> ProbeSummary:
    """Return what one variant did on the probe."""
    probe = variant.probe
    rows = rows_of(questions, index)
    common = [row[: probe.common_samples] for row in rows]
    shares = _outcome_shares(common)
    caps = []
    if variant.lengths_known:
        lengths = np.ceil(np.quantile(probe.common_tokens(), np.linspace(0, 1, CURVE_POINTS)))
        caps = sorted({max(1, int(length)) for length in lengths})
    return ProbeSummary(
        model=rows[0][0].turn.variant.label,
        samples=probe.common_samples,
        mean_samples=float(probe.present.sum(1).mean()),
        cap=variant.cap,
        longest=int(probe.tokens.max()) if variant.lengths_known else None,
        accuracy=float(probe.accuracy().mean()),
        wrong=shares["wrong"],
        cut_off=shares["cut_off"],
        unparsed=shares["unparsed"],
        failed=shares["failed"],
        repeated_errors=_repeated_errors(probe),
        by_cap=[(cap, float(probe.accuracy(cap).mean())) for cap in caps],
        error_correlation=error_correlation(probe.answers),
        strongest_error_share=strongest_error_share(probe.answers),
        prompt_tokens=float(variant.prompt_tokens.mean()) or None,
        message_tokens=float(probe.cost(MESSAGE).mean()) if variant.lengths_known else None,
        scores=summarise_scores(variant.scored, fit_trust(variant.scored)) if variant.scored else None,
        **asdict(_breakdown(questions, common)),
    )


def _breakdown(questions: Sequence[SampledQuestion], rows: Rows) -> Breakdown:
    """Return the accuracy by label or by field."""
    tally = BreakdownTally(questions[0].grader.grading)
    if tally.applies:
        for sampled, row in zip(questions, rows, strict=True):
            for sample in row:
                tally.add(sampled.question, sample.turn.answer, sample.is_right)
    return tally.breakdown()


def require_a_reply(problem: Problem, rows: Rows) -> None:
    """Raise an error where every call of a variant failed, as nothing follows from that."""
    if any(why_no_answer(sample.turn.reply) != "failed" for row in rows for sample in row):
        return
    first = rows[0][0].turn
    if first.reply.finish == "no_room":
        raise InputError("The questions alone fill --window, so no call was sent. Raise it.")
    has_wordings = problem.inputs.task.prompts or problem.inputs.task.systems
    name = problem.planned[first.variant].name if has_wordings else first.variant.label
    raise ThinkroomError(f"Every call to {name} failed: {first.reply.error or first.reply.finish}")


def require_a_score(questions: Sequence[SampledQuestion]) -> None:
    """Raise an error where the judge failed on every answer, or a file has no grade for any."""
    scores = [sample.score for sampled in questions for sample in sampled.samples if sample.group is not None]
    judge = questions[0].grader.grading.judge
    if judge and scores and all(score is None for score in scores):
        raise ThinkroomError(f"The judge {judge.model.label} scored no answer: {judge.last_failure}.")
    for index in range(len(questions[0].by_variant)):
        answered = [sample for row in rows_of(questions, index) for sample in row if sample.group is not None]
        if not judge and answered and all(sample.score is None for sample in answered):
            label = answered[0].turn.variant.label
            raise InputError(f"Nothing grades the samples of {label}. Add a column right, or the gold answers.")


def _outcome_shares(rows: Rows) -> dict[str, float]:
    """Return the share of samples with each outcome. Every question weighs the same, however many samples it has."""
    shares: dict[str, float] = defaultdict(float)
    for row in rows:
        for sample in row:
            shares[sample.outcome] += 1 / len(row) / len(rows)
    return shares


def _repeated_errors(probe: Probe) -> float | None:
    """Return the chance that two wrong samples of one question give the same answer, or None with no such pair."""
    wrong = probe.counts()[:, RIGHT + 1 :]
    errors = wrong.sum(1)
    pairs = float((errors * (errors - 1)).sum())
    return float((wrong * (wrong - 1)).sum()) / pairs if pairs else None
