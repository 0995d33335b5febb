"""Multiple choice: which option a piece of text names."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from thinkroom.grading import numerals
from thinkroom.grading.markup import undress
from thinkroom.grading.reply import LONGEST, ending, sentences

_PREFIX = r"(?i:(?:the )?(?:option|choice|letter):? )"
_ALONE = re.compile(rf"{_PREFIX}?[(\[{{\"']? ?([A-Za-z]) ?[)\]}}\"']?")
_OPENING = re.compile(
    rf"(?i:(?:most )?(?:likely|probably) )?{_PREFIX}?[\"']?(?:[(\[] ?(?P<wrapped>[A-Z])(?: ?[)\]]|[:,.] )"
    r"|\(?(?P<small>[a-z])\)|(?P<bare>[A-Z])(?![\w'^/+]|[-.]\w| ?=))"
)
_REASON = re.compile(r"$|[).,:;!\"]| [-—(]| (?:because|since|as|is|seems|which|and|or|but)\b")
_ANOTHER = re.compile(r"\)?,? ?(?:,|or|and|/|&) ?(?:option )?\(?([A-Z])(?:\)?(?:$|[.,])|\) (?!is|are)| (?:or|and)\b)")
_MENTION = re.compile(r"(?<![\w)])\(([A-Z])\)|\b(?i:option|choice) \(?([A-Z])\b|(?:^|(?<=[ :]))([A-Z])\)")
_VERDICT = re.compile(
    r"(?<![\w)])\(?([A-Z])\)? is (?:the )?(?:correct|right|best|answer|most (?:likely|accurate|appropriate))\b"
    r"|\b(?i:choose|pick|select|say|go with|corresponds to|closest to|matches|it is|it's) (?i:option |choice )?"
    r"\(?([A-Z])(?:\)|$|[.,])"
)
_REJECTION = re.compile(r"\b(?:not|incorrect|wrong|trap|false|eliminated?|rule[ds]? out)\b|n't", re.I)


def letters(choices: Sequence[str]) -> str:
    """The letters on offer: A to J where the options are not known."""
    return ascii_uppercase[: len(choices) or 10]


def alone(text: str) -> str | None:
    """The letter, if undressed text is nothing else: `b`, `(B)`, `option B`."""
    found = _ALONE.fullmatch(text)
    return found[1].upper() if found else None


def named(text: str, choices: Sequence[str], *, sure: bool = True) -> str | None:
    """The option that undressed text opens with, by letter or in full. Several letters come back as `B, C`.

    `sure` says that the question is known to be multiple choice.
    """
    offered = letters(choices)
    if (letter := alone(text)) and letter in offered:
        return letter
    if len(text) > LONGEST:
        return None
    if letter := _spelled_out(text, choices) or _spelled_out(undress(sentences(text)[0]), choices):
        return letter
    found = _OPENING.match(text)
    if found is None:
        return None
    letter, rest = (found["wrapped"] or found["small"] or found["bare"]).upper(), text[found.end() :]
    if letter not in offered or re.match(r"\)? is (?:wrong|incorrect|not)\b", rest):
        return None
    if another := _ANOTHER.match(rest):
        return ", ".join(sorted({letter, another[1]}))
    if not sure and re.match(r"\. (?:[a-z]|[A-Z]\.)| ?[-+*/^(=]\S", rest):  # E. coli, J. K. Rowling, (a)(b)
        return None
    if found["bare"] and not _REASON.match(rest) and (not sure or (letter in "AI" and re.match(" [a-z]", rest))):
        return None
    return letter


def _spelled_out(text: str, choices: Sequence[str]) -> str | None:
    """The one option with this wording, or else with this value where at most one of the two names a unit."""
    options = dict(zip(ascii_uppercase, map(undress, choices), strict=False))
    matches = [letter for letter, option in options.items() if option.casefold() == text.casefold()]
    if not matches and options and (number := numerals.value(text)):
        matches = [
            letter
            for letter, option in options.items()
            if numerals.value(option) == number and not (option[-1].isalpha() and text[-1].isalpha())
        ]
    return matches[0] if len(matches) == 1 else None


def mentioned(sentence: str, choices: Sequence[str], *, by_wording: bool = True) -> str | None:
    """The only option that an undressed sentence mentions, unless it speaks against it."""
    found = {"".join(groups) for groups in _MENTION.findall(sentence)} & set(letters(choices))
    rest = sentence
    if not found and by_wording:
        for letter, option in sorted(zip(ascii_uppercase, choices, strict=False), key=lambda pair: -len(pair[1])):
            if len(wording := undress(option)) > 1 or wording.isdigit():
                rest, count = re.subn(rf"(?<![\w.,/-]){re.escape(wording)}(?![\w/]|[.,]\d)", "", rest, flags=re.I)
                found |= {letter} if count else set()
    return found.pop() if len(found) == 1 and not _REJECTION.search(rest) else None


def implied(text: str, choices: Sequence[str], *, sure: bool = True) -> str | None:
    """The option chosen by a reply that never says `answer`: by a verdict, or by how it closes or opens."""
    lines = [undress(line) for line in ending(text).splitlines() if line.strip()] or [""]
    offered = letters(choices)
    closing = re.search(r"(?:^|[.:!] |\bis )\(([A-Z])\)$|(?:^|[.!] )([A-Z])$", lines[-1])
    if closing and (letter := closing[1] or closing[2]) in offered:
        return letter
    for line in reversed(lines):
        for verdict in reversed(list(_VERDICT.finditer(line))):
            if (letter := verdict[1] or verdict[2]) in offered and (sure or verdict[1]):
                return letter
    listed = {found[1] for line in lines if (found := re.match(r"[-* ]*\(?([A-Z])[).:]", line))}
    closes, opens = sentences(lines[-1])[-1], undress(text[:LONGEST].partition("\n")[0])
    if len(listed) < 2 or not re.match(r"[-* ]*\(?[A-Z][).:]", lines[-1]):
        if option := named(lines[-1], choices, sure=False) if len(lines) == 1 or listed else None:
            return option
        finished = len(lines) == 1 or text.rstrip("*").endswith((".", ")", "!"))
        if sure and (option := mentioned(closes, choices, by_wording=finished)):
            return option
    if (option := named(opens, choices, sure=False)) and not re.match(r"[^\n]*\n\s*\(?[Bb][).:]", text[:LONGEST]):
        return option
    if sure and (said := re.search(r"\bis:?\s+\**\(?([A-Z])\)", text[:LONGEST])) and said[1] in offered:
        return said[1]
    return None
