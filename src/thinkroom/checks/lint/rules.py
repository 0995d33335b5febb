"""Which phrases can shift their referent, and how to pin them. A deictic word alone is never enough."""

from collections.abc import Iterator
from typing import NamedTuple

from thinkroom.checks.lint import formats, limits
from thinkroom.checks.lint.labels import NO_NOUN, FieldLabel, FieldLabels, LabelsByTime
from thinkroom.checks.lint.passages import ParsedPrompt
from thinkroom.checks.lint.phrases import Phrase, count_deictic_words, find_definitions, find_phrases
from thinkroom.checks.lint.result import LintFinding, Severity
from thinkroom.checks.lint.source import SourceFile
from thinkroom.checks.lint.vocabulary import (
    BEFORE_RESTORED_VALUE,
    CHANGE_VERBS,
    CONVERSATION_NOUNS,
    GENERIC_VALUE_NOUNS,
    OTHER_PARTY,
    RELAY_VERBS,
    RESTORE_VERBS,
    REVIEW_VERBS,
    STAGE_NOUNS,
    USE_VERBS,
    VALUE_NOUNS,
    WORK_NOUNS,
)
from thinkroom.core.errors import InputError
from thinkroom.core.words import printable

_VALUE_VERB_WORDS = 6
_REVIEW_VERB_WORDS = 4
"""How many words before a phrase a verb may stand and still be taken to govern it.

A longer reach finds more, and raises more false alarms. Verbs for values need more, as in "return the dose to the".
"""

_PINNED_MOMENTS = {
    "past": "in effect just before this change",
    "present": "in effect before this change",
    "latest": "with the highest date in the record",
    "first": "in effect on DATE",
    "future": "that takes effect on DATE",
}
"""For each time, the wording to suggest in place of its word."""


class _Diagnosis(NamedTuple):
    """What a rule has to say about a phrase."""

    severity: Severity
    message: str
    """The rest of a sentence that begins with the phrase."""
    suggestion: str


def lint_source(source: SourceFile) -> list[LintFinding]:
    """Return the findings in all the prompts of a file, in the order of the file."""
    if count_deictic_words(source.text) > limits.DEICTIC_WORDS:
        limit = f'{limits.DEICTIC_WORDS:,} words such as "previous"'
        raise InputError(f"{source.name} is over the limit of {limit}, so split it.")
    found: list[LintFinding] = []
    for prompt in formats.read_prompts(source):
        found.extend(_findings_in_prompt(source, prompt))
    return sorted(found, key=lambda finding: (finding.line, finding.column))


def _findings_in_prompt(source: SourceFile, prompt: ParsedPrompt) -> Iterator[LintFinding]:
    labels = FieldLabels(prompt)
    definitions = find_definitions("\n".join(passage.text for passage in prompt.passages))
    for passage in prompt.passages:
        for phrase in find_phrases(passage.text):
            line, column = source.line_and_column(passage.offset_in_file(phrase.start))
            is_defined = any((phrase.word, noun) in definitions for noun in (NO_NOUN, *phrase.nouns))
            if is_defined or line in source.ignored_lines:
                continue
            diagnosis = _diagnose(phrase, labels, source)
            if diagnosis is None:
                continue
            yield LintFinding(
                path=source.name,
                line=line,
                column=column,
                expression=phrase.text,
                severity=diagnosis.severity,
                message=printable(f'"{phrase.text}" {diagnosis.message}'),
                suggestion=diagnosis.suggestion,
            )


def _diagnose(phrase: Phrase, labels: FieldLabels, source: SourceFile) -> _Diagnosis | None:
    """Return what the first rule that applies has to say."""
    if phrase.word == "here":
        return _relayed_place(phrase)
    if phrase.time is None:
        return _unclear_owner(phrase)
    return _competing_label(phrase, labels, source) or _changing_value(phrase) or _named_by_position(phrase, labels)


def _competing_label(phrase: Phrase, labels: FieldLabels, source: SourceFile) -> _Diagnosis | None:
    """Report a phrase for which a label offers one reading, and the change that the prompt asks for another.

    An example is "fall back to the previous dose" beside `Previous dose: 10 mg`.
    """
    restores = bool(RESTORE_VERBS.search(phrase.before))
    # Of the phrase's nouns, take the one with the most labels. The last one wins a tie.
    noun = max(reversed(phrase.nouns), key=lambda noun: len(labels.about(noun)), default=NO_NOUN)
    rivals = _rival_labels(phrase, noun, labels, restores)
    if not rivals:
        return None
    if not restores and _is_harmless_beside(rivals, phrase, noun):
        return None
    # The label that matches the phrase is named first, and that of the present value next.
    ranked = sorted(rivals.values(), key=lambda label: (label.time != phrase.time, label.time != "present"))
    first = _cite(ranked[0], source)
    second = _cite(ranked[1], source) if len(ranked) > 1 else "whatever holds that place after a change"
    return _Diagnosis("error", f"can mean the field {first} or {second}.", _suggest_pin(phrase, noun))


def _rival_labels(phrase: Phrase, noun: str, labels: FieldLabels, restores: bool) -> LabelsByTime:
    """Return the labels that a reader could take the phrase to mean."""
    if noun != NO_NOUN and labels.about(noun):
        return labels.about(noun)
    # No label holds its noun, but "go back to the previous one" may still mean a field with another name.
    may_mean_any_field = restores or (noun in GENERIC_VALUE_NOUNS and CHANGE_VERBS.search(phrase.context))
    if not may_mean_any_field:
        return {}
    bare_labels = labels.about(NO_NOUN)
    return bare_labels if len(bare_labels) > 1 else labels.first_past_and_present


def _is_harmless_beside(rivals: LabelsByTime, phrase: Phrase, noun: str) -> bool:
    """Return whether a phrase that restores nothing has one reading in spite of the labels.

    "Summarise the previous answer", beside a single `Previous answer:`, only points at that label.
    """
    if noun in CONVERSATION_NOUNS:
        return True
    if len(rivals) > 1:
        return False
    if noun in WORK_NOUNS or phrase.time == "present" or phrase.time not in rivals:
        return True
    return not CHANGE_VERBS.search(phrase.context)


def _cite(label: FieldLabel, source: SourceFile) -> str:
    text = " ".join(label.text.split())
    return f'"{text}" (line {source.line_of(label.offset)})'


def _changing_value(phrase: Phrase) -> _Diagnosis | None:
    """Report a value that is said to change, so that each stage counts from another moment.

    Examples are "restore the original settings" and "change the price, then report the current price".
    """
    lead_in = phrase.words_before(_VALUE_VERB_WORDS)
    value_nouns = [noun for noun in phrase.nouns if noun in VALUE_NOUNS]
    is_restored = phrase.time != "future" and RESTORE_VERBS.search(lead_in) and BEFORE_RESTORED_VALUE.search(lead_in)
    is_read = value_nouns and USE_VERBS.search(lead_in)
    if is_restored or (is_read and CHANGE_VERBS.search(phrase.before + phrase.after)):
        noun = value_nouns[-1] if value_nouns else NO_NOUN
        return _Diagnosis(
            "warning", "names one value before the change and another after it.", _suggest_pin(phrase, noun)
        )
    return None


def _named_by_position(phrase: Phrase, labels: FieldLabels) -> _Diagnosis | None:
    """Report a stage or its work that is named by a position, which each hand-off moves: "review the latest draft"."""
    if phrase.time in ("present", "future"):
        return None
    has_own_label = any(phrase.time in labels.about(noun) for noun in phrase.nouns)
    is_quoted_nearby = phrase.after.lstrip().startswith((":", "below", "above"))
    if has_own_label or is_quoted_nearby:
        return None
    names_earlier_stage = phrase.time == "past" and STAGE_NOUNS.intersection(phrase.nouns)
    if names_earlier_stage or _names_shared_work(phrase):
        suggestion = 'Name the author and the round, as in "the solver\'s draft from round 1", or quote the text.'
        return _Diagnosis("warning", "is counted from whichever stage reads it.", suggestion)
    return None


def _names_shared_work(phrase: Phrase) -> bool:
    """Return whether the phrase names work that is up for review, or that stands near a mention of another stage."""
    if WORK_NOUNS.isdisjoint(phrase.nouns):
        return False
    return bool(REVIEW_VERBS.search(phrase.before) or OTHER_PARTY.search(phrase.context))


def _unclear_owner(phrase: Phrase) -> _Diagnosis | None:
    """Report work that is called the reader's beside another party who could be its author.

    An example is "The grader disagrees. Defend your answer."
    """
    if not phrase.nouns or phrase.nouns[0] not in WORK_NOUNS:
        return None
    is_reviewed = REVIEW_VERBS.search(phrase.words_before(_REVIEW_VERB_WORDS))
    if _is_relayed(phrase) or (is_reviewed and OTHER_PARTY.search(phrase.context)):
        suggestion = f'Name the author, as in "the solver\'s {phrase.nouns[0]}".'
        return _Diagnosis("warning", "changes owner when another stage reads it.", suggestion)
    return None


def _relayed_place(phrase: Phrase) -> _Diagnosis | None:
    """Report a "here" in a message for another stage, as in "tell the next agent to save it here"."""
    introduces_something = phrase.after.lstrip().startswith((":", "is ", "are ", "'s", "’s"))
    if introduces_something or not _is_relayed(phrase):
        return None
    return _Diagnosis(
        "warning", "is another place for the stage that receives it.", "Name the file, system or section."
    )


def _is_relayed(phrase: Phrase) -> bool:
    """Return whether the phrase is part of a message that the reader must pass to another stage."""
    return bool(RELAY_VERBS.search(phrase.before) and OTHER_PARTY.search(phrase.before))


def _suggest_pin(phrase: Phrase, noun: str) -> str:
    moment = _PINNED_MOMENTS[phrase.time or "past"]
    return f'State the value, as in "the {phrase.text} (VALUE)", or the moment: "the {noun or "value"} {moment}".'
