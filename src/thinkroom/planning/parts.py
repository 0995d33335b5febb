"""Tasks that the pooled model does not fit: votes by field, partial scores, and groups that are only partly right."""

from collections.abc import Iterator, Sequence

from thinkroom.forecast.parts import Part, Parts
from thinkroom.forecast.probe import NO_ANSWER, RIGHT
from thinkroom.grading import fields
from thinkroom.grading.json_values import container, value_key
from thinkroom.grading.structured import JsonAnswers
from thinkroom.planning.samples import Sample, SampledQuestion

RARELY = 0.02
"""Where fewer questions than this share get any answer twice, answers are taken never to repeat."""
FEWEST_PAIRS = 30
"""Fewer pairs of samples could all differ by chance."""


def has_parts(questions: Sequence[SampledQuestion]) -> bool:
    """Say whether votes on these samples must be forecast from their parts."""
    if any(sampled.has_partly_right_group for sampled in questions):
        return True
    are_objects = any(isinstance(sampled.grader.grading.kind, JsonAnswers) for sampled in questions)
    return are_objects and any(len(_vote_fields(sampled, sampled.samples)) > 1 for sampled in questions)


def parts_of(questions: Sequence[SampledQuestion], variant: int, scores: Sequence[Sequence[float]]) -> Parts:
    """Return the parts of one variant's samples. `scores` has a row for each question, with no unknown in it."""
    parts = []
    for row, sampled in enumerate(questions):
        samples = sampled.by_variant[variant]
        whole = [NO_ANSWER if sample.group is None else sample.group + 1 for sample in samples]
        parts += list(_field_parts(row, sampled, samples)) or [Part(row, "", _renumbered(whole), scores[row])]
    return Parts.of(parts)


def could_merge_into_right(sampled: SampledQuestion) -> bool:
    """Say whether each field is right in some sample, so that a vote may be right though no sample is."""
    parts = list(_field_parts(0, sampled, sampled.samples))
    return bool(parts) and all(any(part.credit) for part in parts)


def answers_never_repeat(questions: Sequence[SampledQuestion]) -> bool:
    """Say whether the answers are so free that no two agree. Short wrong answers that scatter are not meant."""
    grading = questions[0].grader.grading
    if grading.is_short and grading.own.score is None and grading.judge is None:
        return False
    pairs = repeating = 0
    for sampled in questions:
        if len(_vote_fields(sampled, sampled.samples)) > 1:
            return False
        for samples in sampled.by_variant:
            groups = [sample.group for sample in samples if sample.group is not None]
            pairs += len(groups) * (len(groups) - 1) // 2
            repeating += len(set(groups)) < len(groups)
    return pairs >= FEWEST_PAIRS and repeating < RARELY * len(questions)


def _vote_fields(sampled: SampledQuestion, samples: Sequence[Sample]) -> list[fields.Path]:
    """Return the fields on which the samples vote, with those that only the gold has, or none if they vote whole."""
    kind = sampled.grader.grading.kind
    if not isinstance(kind, JsonAnswers):
        return []
    answers = [sample.turn.answer for sample in samples if sample.turn.answer is not None]
    if not answers:
        return []
    return kind.vote_fields([*answers, sampled.question.gold or ""]) or []


def _field_parts(row: int, sampled: SampledQuestion, samples: Sequence[Sample]) -> Iterator[Part]:
    def key_at(text: str | None, path: fields.Path) -> str:
        return value_key(fields.value_at(container(text or ""), path))

    for path in _vote_fields(sampled, samples):
        numbers = {key_at(sampled.question.gold, path): RIGHT}
        groups = []
        for sample in samples:
            answer = sample.turn.answer
            groups.append(NO_ANSWER if answer is None else numbers.setdefault(key_at(answer, path), len(numbers)))
        yield Part(row, fields.dotted(path), groups, [float(group == RIGHT) for group in groups])


def _renumbered(groups: list[int]) -> list[int]:
    """Number the groups from 1 with no gaps, since other variants' answers and revisions took numbers too."""
    numbers: dict[int, int] = {}
    return [NO_ANSWER if group == NO_ANSWER else numbers.setdefault(group, len(numbers) + 1) for group in groups]
