"""Multiple choice: which option a whole reply chooses. `choices` and `is_choice` are as in choices.py."""

import re
from collections.abc import Sequence

from thinkroom.grading import numerals
from thinkroom.grading.choices import lone_letter, mentioned_option, named_option, offered_letters, second_letter
from thinkroom.grading.markup import strip_markup
from thinkroom.grading.reply import LONGEST, declines, ending, sentences
from thinkroom.grading.statements import Statement, find_statements
from thinkroom.grading.yes_no import HEDGE

_BESIDE = 120
"""A letter that is stated within so many characters of a box belongs with it."""

_RELATION = re.compile(r"[A-Za-z](?:_\S+)? ?(?:[=<>≈≤≥∝]|\\(?!text|quad))")
r"""The start of a formula about a variable, which is no option's letter: `A > B`, `C \propto V`."""

_LISTED_BEFORE = re.compile(r"\b([A-J])\)?,? (?:or|and|nor) \(?$")
"""What precedes a letter that is the last of several: the `B or ` of `B or D is correct`."""

_ALSO_RIGHT = re.compile(r"\b([A-J])\)? is also (?:correct|right)\b")

_NOT_PICKED = re.compile(
    r"(?i)(?:\bnot|n't|\bnever|\bif (?:you|we|one)|\b(?:one|you|some) (?:might|may|could)|tempt\w+ to) $"
)
"""What precedes a pick that the reply does not make: `I would not `, `If you `."""

_CLOSING_LETTER = re.compile(r"(?:^|[.:!] |\bis )\(([A-Z])\)$|(?:^|[.!] )([A-Z])$")
"""A letter that ends a line and stands apart, in one of two groups: `It is (B)`, `That settles it. B`."""

_VERDICT = re.compile(
    rf"(?<![\w)])\(?(?P<praised>[A-Z])\)? (?:is|(?:seems|appears)(?: to be)?) {HEDGE}?"
    r"(?:the )?(?:correct|right|best|answer|most (?:likely|accurate|appropriate))\b"
    r"|\b(?i:choose|pick|select|say|guess|go(?:ing)? (?:with|for)|opt for|lean(?:ing)? to(?:wards?)?|corresponds to"
    r"|closest to|matches|it is|it's|my (?:best )?(?:guess|choice|pick) (?:is|would be)) "
    rf"{HEDGE}?(?i:option |choice )?"
    r"\(?(?P<picked>[A-Z])(?=\)|$|[.,:;!]| ?—| [-(]| (?:because|since|as|here|or|and)\b)"
)
"""A letter that is praised, as in `B is correct`, or picked, as in `I would go with B`."""

_LIST_ITEM = re.compile(r"[-* ]*\(?([A-Z])[).:]")
"""The start of a line in a lettered list: `B) `, `- (B) `, `B. `."""

_SECOND_LINE_IS_ITEM_B = re.compile(r"[^\n]*\n\s*\(?[Bb][).:]")
"""A text whose second line opens like `B)`, which shows that its first line is only item A of a list."""

_IS_LETTER = re.compile(r"\bis:?\s+\**\(?([A-Z])\)")
"""A letter after `is`, in text that still has its markup: `The capital is **(B)`."""


def chosen_letter(text: str, choices: Sequence[str]) -> str | None:
    """Return the letter that a reply to a multiple-choice question chooses, or None if it chooses none or several."""
    statements = find_statements(text)
    for statement in statements:
        line = strip_markup(statement.text)
        option = named_option(line, choices)
        if option and statement.form == "box" and _RELATION.match(line) and line.startswith(option):
            continue
        if option:
            return None if _goes_on_to_another(text, statement, option, choices) else _if_one_letter(option)
        if statement.form != "supposed" and declines(line):
            return None
        if option := mentioned_option(sentences(line[:LONGEST])[0], choices):
            return option
        is_explicit = statement.form in ("box", "label")
        is_not_on_offer = choices and (lone_letter(line) or numerals.exact_value(line))
        if is_explicit and is_not_on_offer and not _is_beside_a_letter(statement, statements):
            return None
    return _if_one_letter(implied_option(text, choices))


def _if_one_letter(option: str | None) -> str | None:
    return option if option and len(option) == 1 else None


def _is_beside_a_letter(statement: Statement, statements: list[Statement]) -> bool:
    """Return whether this is a boxed number that only illustrates an option which is stated next to it."""
    if statement.form != "box" or lone_letter(strip_markup(statement.text)):
        return False
    near = [other for other in statements if other.form != "box" and abs(other.start - statement.start) <= _BESIDE]
    return any(named_option(strip_markup(other.text), ()) for other in near)


def _goes_on_to_another(text: str, statement: Statement, option: str, choices: Sequence[str]) -> bool:
    """Return whether the line after a statement is just another option, so that the reply lists several."""
    lines = text[statement.start :][:LONGEST].split("\n", 2)
    if statement.form == "box" or len(lines) < 2:
        return False
    line = strip_markup(lines[1]).removeprefix("- ")
    item = _LIST_ITEM.match(line)
    if item:
        wording = dict(zip(offered_letters(choices), choices, strict=False)).get(item[1], "")
        other = item[1] if line[item.end() :].strip() == strip_markup(wording) else None
    else:
        other = line if line in tuple(offered_letters(choices)) else None
    # A list that starts again from A only repeats the options.
    return other is not None and other > option


def implied_option(text: str, choices: Sequence[str], *, is_choice: bool = True) -> str | None:
    """Return the option chosen by a reply that never says `answer`, from the clearest sign that it gives.

    The reply still has its markup. As in `named_option`, two letters may come back.
    """
    offered = offered_letters(choices)
    lines = [strip_markup(line) for line in ending(text).splitlines() if line.strip()] or [""]
    return (
        _closing_letter(lines[-1], offered)
        or _last_verdict(lines, offered, is_choice)
        or _option_in_last_line(text, lines, choices, is_choice)
        or _option_in_opening(text[:LONGEST], choices, is_choice)
    )


def _closing_letter(line: str, offered: str) -> str | None:
    found = _CLOSING_LETTER.search(line)
    if found is None:
        return None
    letter = found[1] or found[2]
    return letter if letter in offered else None


def _last_verdict(lines: list[str], offered: str, is_choice: bool) -> str | None:
    """Return the last letter that is praised or picked. A pick, such as `it is C`, counts only in multiple choice."""
    for line in reversed(lines):
        for verdict in reversed(list(_VERDICT.finditer(line))):
            letter = verdict["praised"] or verdict["picked"]
            if letter not in offered or not (is_choice or verdict["praised"]):
                continue
            before = line[: verdict.start()][-_BESIDE:]
            if verdict["picked"] and _NOT_PICKED.search(before):
                continue
            if verdict["praised"]:
                rival = "".join(_LISTED_BEFORE.findall(before) + _ALSO_RIGHT.findall(line))
            else:
                rival = second_letter(line[verdict.end() :]) or ""
            return ", ".join(sorted({letter, *rival}))
    return None


def _option_in_last_line(text: str, lines: list[str], choices: Sequence[str], is_choice: bool) -> str | None:
    """Return the option that the last of a reply's plain `lines` names or mentions."""
    last_line = lines[-1]
    listed_letters = {item[1] for item in map(_LIST_ITEM.match, lines) if item}
    if len(listed_letters) >= 2 and _LIST_ITEM.match(last_line):
        return None  # The reply ends by going through the options, which chooses none.
    is_one_line = len(lines) == 1
    if is_one_line or listed_letters:
        option = named_option(last_line, choices, is_choice=False)
        if option:
            return option
    if not is_choice:
        return None
    # A reply that was cut off may hold an option's wording by chance.
    is_finished = is_one_line or text.rstrip("*").endswith((".", ")", "!"))
    return mentioned_option(sentences(last_line)[-1], choices, by_wording=is_finished)


def _option_in_opening(opening: str, choices: Sequence[str], is_choice: bool) -> str | None:
    """Return the option that the start of a reply gives before its reasons."""
    first_line = strip_markup(opening.partition("\n")[0])
    option = named_option(first_line, choices, is_choice=False)
    if option and not _SECOND_LINE_IS_ITEM_B.match(opening):
        return option
    if not is_choice:
        return None
    found = _IS_LETTER.search(opening)
    if found and found[1] in offered_letters(choices):
        return found[1]
    return None
