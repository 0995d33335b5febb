"""Grading a probe's samples by a few labels, and by guesses that those labels teach."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from thinkroom.core.shares import Share
from thinkroom.forecast.answer_model import DistinctAnswers, chances_right, draw_grades
from thinkroom.forecast.label_correction import LabelCorrection
from thinkroom.forecast.label_estimate import LabelledSample
from thinkroom.forecast.probe import Floats
from thinkroom.grading.steps import PASS_MARK
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import QuestionGrader, SampledQuestion
from thinkroom.planning.unlabelled.regraded import Regraded, with_scores
from thinkroom.planning.unlabelled.setup import Unlabelled
from thinkroom.runtime.labelling import score_by_label
from thinkroom.runtime.scope import Scope


def distinct_answers(questions: Sequence[SampledQuestion], has_proxy: bool) -> DistinctAnswers:
    """Return each question's answers, numbered by their groups. With `has_proxy`, the samples' scores are one."""
    shape = (len(questions), _most_groups(questions))
    variants = len(questions[0].by_variant)
    shares = np.zeros((variants, *shape))
    ranks = np.zeros(shape)
    for variant in range(variants):
        rows = [sampled.by_variant[variant] for sampled in questions]
        in_order = iter(_ranks(np.array([sample.turn.score for row in rows for sample in row], float)))
        for place, row in enumerate(rows):
            for sample, rank in zip(row, in_order, strict=False):
                if sample.group is not None:
                    shares[variant, place, sample.group] += 1 / len(row)
                    ranks[place, sample.group] += rank / len(row)
    mean_ranks = np.divide(ranks, shares.sum(0), out=np.full(shape, 0.5), where=shares.sum(0) > 0)
    return DistinctAnswers(shares, _by_answer(questions, shape) if has_proxy else None, mean_ranks)


def _ranks(scores: Floats) -> Floats:
    """Return where each score stands among the others, from 0 to 1, with a half for one that is unknown."""
    known = np.sort(scores[~np.isnan(scores)])
    middle = (known.searchsorted(scores, "left") + known.searchsorted(scores, "right")) / 2
    return np.where(np.isnan(scores), 0.5, middle / max(1, len(known)))


def _most_groups(questions: Sequence[SampledQuestion]) -> int:
    return 1 + max(sample.group or 0 for sampled in questions for sample in sampled.samples)


def _by_answer(questions: Sequence[SampledQuestion | None], shape: tuple[int, ...]) -> Floats:
    """Return the mean score of the samples that gave each answer, or a half where none has a score."""
    sums, counts = np.zeros(shape), np.zeros(shape)
    for place, sampled in enumerate(questions):
        for sample in sampled.samples if sampled else ():
            if sample.group is not None and sample.score is not None:
                sums[place, sample.group] += sample.score
                counts[place, sample.group] += 1
    return np.where(counts > 0, sums / np.maximum(1, counts), 0.5)


async def truly_graded(scope: Scope, unlabelled: Unlabelled, sampled: SampledQuestion) -> SampledQuestion | None:
    """Return a question with its samples scored by its label or its gold, or None if those leave any unscored."""
    question_id = str(sampled.question.id)
    answers = [sample.turn.answer for sample in sampled.samples]
    if label := unlabelled.labels.get(question_id):
        by_answer = {
            answer: await score_by_label(scope, unlabelled.grading, sampled.question, label, answer)
            for answer in dict.fromkeys(answers)
        }
        scores = [by_answer[answer] for answer in answers]
        gold = label.typed if label.picked is None else next(iter(label.picked), None)
    elif original := unlabelled.with_gold.get(question_id):
        turns = [sample.turn for sample in sampled.samples]
        scores = [sample.score for sample in await QuestionGrader(original, unlabelled.grading).grade(turns, scope)]
        gold = original.gold
    else:
        scores = [0.0 if answer is None else None for answer in answers]
        gold = None
    return None if None in scores else with_scores(sampled, scores, gold)


def by_labels(
    problem: Problem,
    questions: Sequence[SampledQuestion],
    known: Sequence[SampledQuestion | None],
    answers: DistinctAnswers,
    sample: LabelledSample,
) -> Regraded:
    """Return the questions with their true scores where those are `known`, and elsewhere with guessed ones."""
    rng = np.random.default_rng(problem.seed)
    credit = _by_answer(known, answers.support.shape)
    right_answers = ((credit >= PASS_MARK) & (answers.support > 0)).sum(1)
    one_at_most = right_answers[sample.is_known].max() <= 1
    chances = chances_right(answers, credit, sample.is_known, one_at_most, rng)
    guessed = draw_grades(chances, one_at_most, rng)

    regraded, as_known = [], []
    for sampled, graded, is_right in zip(questions, known, guessed, strict=True):
        samples = sampled.samples
        scores = [float(each.group is not None and is_right[each.group]) for each in samples]
        gold = next((each.turn.answer for each, score in zip(samples, scores, strict=True) if score), None)
        regraded.append(graded or with_scores(sampled, scores, gold))
        as_known.append(graded or without_scores(sampled))
    return Regraded(
        problem=problem,
        questions=regraded,
        as_known=as_known,
        correction=LabelCorrection(sample, answers.by_variant(chances)),
        judge_agreement=_judge_agreement(questions, known, sample) if problem.inputs.grading.judge else None,
    )


def without_scores(sampled: SampledQuestion) -> SampledQuestion:
    """Return a question with no gold, and with no score for any sample that gave an answer."""
    return with_scores(sampled, [0.0 if sample.group is None else None for sample in sampled.samples], None)


def _judge_agreement(
    judged: Sequence[SampledQuestion], known: Sequence[SampledQuestion | None], sample: LabelledSample
) -> Share | None:
    """Return how often the judge passes just the answers that labels do. Where it failed, it does not."""
    agreement = np.zeros(len(judged))
    is_answered = np.zeros(len(judged), bool)
    for row, (by_judge, by_label) in enumerate(zip(judged, known, strict=True)):
        pairs = zip(by_judge.samples, (by_label or by_judge).samples, strict=True)
        same = [ours.score is not None and ours.is_right == true.is_right for ours, true in pairs if ours.turn.answer]
        is_answered[row] = bool(same)
        agreement[row] = np.mean(same) if same else 0.0
    answered = replace(sample, strata=sample.strata[is_answered], is_known=sample.is_known[is_answered])
    return answered.estimate(agreement[is_answered], np.zeros(int(is_answered.sum()))).as_share()
