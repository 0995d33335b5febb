"""Which phrases can shift their referent, and how to pin them. A deictic word alone is never enough."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from thinkroom.checks.lint import formats, limits
from thinkroom.checks.lint import vocabulary as words
from thinkroom.checks.lint.labels import Label, Labels
from thinkroom.checks.lint.phrases import Phrase, count, definitions, phrases
from thinkroom.checks.lint.source import Prompt, Source
from thinkroom.core.errors import InputError
from thinkroom.core.words import printable

Severity = Literal["error", "warning"]
_PINNED = {
    "past": "in effect just before this change",
    "present": "in effect before this change",
    "latest": "with the highest date in the record",
    "first": "in effect on DATE",
    "future": "that takes effect on DATE",
}


class Finding(Struct, frozen=True):
    path: str
    line: int
    column: int
    expression: str
    severity: Severity
    """An error where a field label competes for the phrase."""
    message: str
    suggestion: str


class _Alarm(NamedTuple):
    severity: Severity
    message: str
    suggestion: str


def findings(source: Source) -> list[Finding]:
    if count(source.text) > limits.WORDS:
        raise InputError(f'{source.name} is over the limit of {limits.WORDS:,} words such as "previous", so split it.')
    found = (finding for prompt in formats.prompts(source) for finding in _in_prompt(source, prompt))
    return sorted(found, key=lambda finding: (finding.line, finding.column))


def _in_prompt(source: Source, prompt: Prompt) -> Iterator[Finding]:
    texts = [passage.text for passage in prompt.passages]
    labels, defined = Labels(prompt), definitions("\n".join(texts))
    for passage, text in zip(prompt.passages, texts, strict=True):
        for phrase in phrases(text):
            line, column = source.place(passage.offset(phrase.start))
            if line in source.ignored or any((phrase.word, noun) in defined for noun in ("", *phrase.nouns)):
                continue
            if phrase.time:
                alarm = _competing(phrase, labels, source) or _changing(phrase) or _handed_on(phrase, labels)
            else:
                alarm = _here(phrase) if phrase.word == "here" else _your(phrase)
            if alarm:
                message = printable(f'"{phrase.text}" {alarm.message}')
                yield Finding(source.name, line, column, phrase.text, alarm.severity, message, alarm.suggestion)


def _competing(phrase: Phrase, labels: Labels, source: Source) -> _Alarm | None:
    """A label offers one reading, and the change that the prompt asks for offers another."""
    restores = words.RESTORE.search(phrase.before)
    noun = max(reversed(phrase.nouns), key=lambda noun: len(labels.about(noun)), default="")
    rivals = labels.about(noun) if noun else {}
    if not rivals and (restores or (noun in words.ANY_VALUE and words.CHANGE.search(phrase.around))):
        rivals = labels.about("") if len(labels.about("")) > 1 else labels.contrast
    if not rivals:
        return None
    if len(rivals) == 1 and not restores:
        # "Summarise the previous answer", beside one `Previous answer:`, only points at that label.
        points = noun in words.TALK | words.WORK or phrase.time == "present" or phrase.time not in rivals
        if points or not words.CHANGE.search(phrase.around):
            return None
    if noun in words.TALK and not restores:
        return None
    first, *others = sorted(rivals.values(), key=lambda label: (label.time != phrase.time, label.time != "present"))

    def cite(label: Label) -> str:
        return f'"{" ".join(label.text.split())}" (line {source.place(label.offset)[0]})'

    other = cite(others[0]) if others else "whatever holds that place after a change"
    return _Alarm("error", f"can mean the field {cite(first)} or {other}.", _pin(phrase, noun))


def _changing(phrase: Phrase) -> _Alarm | None:
    """No label competes, but the value is said to change, so each stage counts from another moment."""
    near = " ".join(phrase.before.split()[-6:])
    noun = next((noun for noun in reversed(phrase.nouns) if noun in words.VALUES), "")
    goes_back = phrase.time != "future" and words.RESTORE.search(near) and words.TARGET.search(near)
    reads = noun and words.USE.search(near) and words.CHANGE.search(phrase.before + phrase.after)
    if goes_back or reads:
        return _Alarm("warning", "names one value before the change and another after it.", _pin(phrase, noun))
    return None


def _handed_on(phrase: Phrase, labels: Labels) -> _Alarm | None:
    """A stage or its work is named by position, which each hand-off moves."""
    nouns = set(phrase.nouns)
    if phrase.time in ("present", "future") or any(phrase.time in labels.about(noun) for noun in nouns):
        return None
    if phrase.after.lstrip().startswith((":", "below", "above")):
        return None
    by_stage = nouns & words.STAGES - {"model"} and phrase.time == "past"
    work = nouns & words.WORK and (words.JUDGE.search(phrase.before) or words.OTHER_PARTY.search(phrase.around))
    if by_stage or work:
        suggestion = 'Name the author and the round, as in "the solver\'s draft from round 1", or quote the text.'
        return _Alarm("warning", "is counted from whichever stage reads it.", suggestion)
    return None


def _your(phrase: Phrase) -> _Alarm | None:
    """Work that already exists is called the reader's, beside another party who could be its author."""
    if not phrase.nouns or phrase.nouns[0] not in words.WORK:
        return None
    near = " ".join(phrase.before.split()[-4:])
    if _relayed(phrase) or (words.JUDGE.search(near) and words.OTHER_PARTY.search(phrase.around)):
        suggestion = f'Name the author, as in "the solver\'s {phrase.nouns[0]}".'
        return _Alarm("warning", "changes owner when another stage reads it.", suggestion)
    return None


def _here(phrase: Phrase) -> _Alarm | None:
    presents = phrase.after.lstrip().startswith((":", "is ", "are ", "'s", "’s"))
    if _relayed(phrase) and not presents:
        return _Alarm(
            "warning", "is another place for the stage that receives it.", "Name the file, system or section."
        )
    return None


def _relayed(phrase: Phrase) -> bool:
    return bool(words.RELAY.search(phrase.before) and words.OTHER_PARTY.search(phrase.before))


def _pin(phrase: Phrase, noun: str) -> str:
    moment = _PINNED[phrase.time or "past"]
    return f'State the value, as in "the {phrase.text} (VALUE)", or the moment: "the {noun or "value"} {moment}".'
