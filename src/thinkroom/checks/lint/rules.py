"""Which phrases can shift their referent, and how to pin them. A deictic word alone is never enough."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from thinkroom.checks.lint import formats, limits
from thinkroom.checks.lint.labels import NO_NOUN, FieldLabel, FieldLabels, LabelsByTime, count_supplied
from thinkroom.checks.lint.passages import ParsedPrompt
from thinkroom.checks.lint.phrases import Phrase, count_deictic_words, find_definitions, find_phrases
from thinkroom.checks.lint.result import LintFinding, Severity
from thinkroom.checks.lint.source import SourceFile
from thinkroom.checks.lint.suggestions import suggest_author, suggest_for
from thinkroom.checks.lint.vocabulary import (
    BEFORE_RESTORED_VALUE,
    CHANGE_VERBS,
    COMPARE_WORDS,
    CONVERSATION_NOUNS,
    GENERIC_VALUE_NOUNS,
    OTHER_PARTY,
    RELAY_VERBS,
    RESTORE_VERBS,
    REVIEW_VERBS,
    STAGE_NOUNS,
    TEXT_NOUNS,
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

_WORDS_BEFORE_AN_OBJECT = 2
"""A verb and a determiner, as in "update the previous summary"."""


_NO_RIVAL_OF = {"present": "first", "past": "future", "first": "future"}
"""No reader takes "the current price" for the field `Original price`, or "the old price" for `New price`."""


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
    if not prompt.passages:
        return
    shared_labels = FieldLabels(prompt.without_instructions())
    definitions = find_definitions("\n".join(passage.text for passage in prompt.passages + prompt.fragments))
    for passage in prompt.passages:
        own_labels = FieldLabels(ParsedPrompt([passage]))
        supplied = count_supplied(passage)
        for phrase in find_phrases(passage.text):
            line, column = source.line_and_column(passage.offset_in_file(phrase.start))
            is_defined = any((phrase.word, noun) in definitions for noun in (NO_NOUN, *phrase.nouns))
            if is_defined or line in source.ignored_lines:
                continue
            labels = own_labels if own_labels.may_answer_to(phrase.nouns) else shared_labels
            diagnosis = _diagnose(phrase, labels, supplied, source)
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


def _diagnose(phrase: Phrase, labels: FieldLabels, supplied: Counter[str], source: SourceFile) -> _Diagnosis | None:
    """Return what the first rule that applies has to say."""
    if phrase.word == "here":
        return _relayed_place(phrase)
    if phrase.time is None:
        return _unclear_owner(phrase)
    return (
        _competing_label(phrase, labels, source)
        or _changing_value(phrase)
        or _named_by_position(phrase, labels, supplied)
    )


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
    second = f" or {_cite(ranked[1], source)}" if len(ranked) > 1 else ", or another value once a change is made"
    return _Diagnosis("error", f"can mean the field {first}{second}.", suggest_for(phrase))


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
    if noun in TEXT_NOUNS:
        return not _has_two_earlier_versions(rivals, phrase)
    is_changed = _follows_a_change(phrase) or CHANGE_VERBS.search(phrase.text_after)
    if len(rivals.keys() - {_NO_RIVAL_OF.get(phrase.time or "")}) > 1:
        only_compares = COMPARE_WORDS.search(phrase.before + phrase.after) and not is_changed
        return bool(only_compares and phrase.time in rivals)
    return phrase.time == "present" or phrase.time not in rivals or not is_changed


def _has_two_earlier_versions(rivals: LabelsByTime, phrase: Phrase) -> bool:
    """Return whether the prompt holds a past and a present version of a text, and first has the reader make a third."""
    return phrase.time == "past" and {"past", "present"} <= rivals.keys() and _follows_a_change(phrase)


def _follows_a_change(phrase: Phrase) -> bool:
    """Return whether a change is asked for before the phrase. "Update the old plan" only says where to start."""
    earlier_words = phrase.text_before.split()[:-_WORDS_BEFORE_AN_OBJECT]
    return CHANGE_VERBS.search(" ".join(earlier_words)) is not None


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
        return _Diagnosis("warning", "can mean one thing before a change and another after it.", suggest_for(phrase))
    return None


def _named_by_position(phrase: Phrase, labels: FieldLabels, supplied: Counter[str]) -> _Diagnosis | None:
    """Report a stage or its work that is named by a position, which each hand-off moves: "review the latest draft"."""
    if phrase.time in ("present", "future"):
        return None
    has_own_label = any(phrase.time in labels.about(noun) for noun in phrase.nouns)
    is_quoted_nearby = phrase.after.lstrip().startswith((":", "below", "above"))
    is_the_only_one = any(supplied[noun] == 1 for noun in WORK_NOUNS.intersection(phrase.nouns))
    if has_own_label or is_quoted_nearby or is_the_only_one:
        return None
    names_earlier_stage = phrase.time == "past" and STAGE_NOUNS.intersection(phrase.nouns)
    if names_earlier_stage or _names_shared_work(phrase):
        return _Diagnosis("warning", "depends on which stage reads it.", suggest_for(phrase))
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
        return _Diagnosis("warning", "changes owner when another stage reads it.", suggest_author(phrase))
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
