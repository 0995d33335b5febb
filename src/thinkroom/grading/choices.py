"""Multiple choice: which option a piece of text names.

Each function takes `choices`, the wording of the options in order, which is empty where they are not known. Some take
`is_choice`, which says that the question is known to be multiple choice. Without it they ask for clearer signs, since
a capital letter may then be a word, an initial or a variable.
"""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from thinkroom.grading import numerals
from thinkroom.grading.languages import AND_WORDS, OPTION_WORDS
from thinkroom.grading.markup import strip_markup
from thinkroom.grading.reply import LONGEST, sentences
from thinkroom.grading.yes_no import HEDGE

_DEFAULT_OPTION_COUNT = 10
"""Where the options are not known, the letters are A to J, which covers sets as wide as MMLU-Pro."""

_OPTION_WORD = rf"(?i:(?:the )?(?:option|choice|letter):? |{OPTION_WORDS})"
"""A pattern for the words that may come before a letter: `option `, `the letter `."""

_LONE_LETTER = re.compile(rf"{_OPTION_WORD}?[(\[{{\"']? ?([A-Za-z]) ?[)\]}}\"']?")
"""A letter by itself: `b`, `(B)`, `option B`."""

_OPENING_LETTER = re.compile(
    rf"{HEDGE}?{_OPTION_WORD}?[\"']?"
    r"(?:[(\[] ?(?P<bracketed>[A-Z])(?: ?[)\]]|[:,.] )"  # (B) or [B: Paris]
    r"|\(?(?P<lower_case>[a-z])\)"  # b)
    r"|(?P<bare>[A-Z])(?![\dA-Za-zÀ-ɏ_'^/+]|[-.]\w| ?=))"  # B, but not Bern, B-52 or B = 2
)
"""The letter that a text opens with: the `most likely (B)` of `most likely (B) Paris`."""

_NEXT_IN_BRACKETS = re.compile(r", ?([A-Z])[,)\]]")
"""The rest of a list in brackets: the `, D]` of `[B, D]`."""

_IS_WRONG = re.compile(r"\)? is (?:wrong|incorrect|not)\b")
"""What follows a letter that is being ruled out: `B is wrong`."""

_JOINT = rf"(?:[,;/&+|、，]|\(?or|and|as well as|{AND_WORDS})"
"""A pattern for what joins two options in a list."""

_SECOND_LETTER = re.compile(
    rf"\)?(?:,? ?{_JOINT} ?(?:maybe |possibly |perhaps |also )?{_OPTION_WORD}?"
    r"| (?=\(?[A-J]\)?(?:$| \(?[A-J]\b)))\(?([A-Z])"
    r"(?:\)?(?:$|[.,;]|[^ -ɏ])|\) (?!is|are)| (?:or|and|because|since|both)\b| \(?[A-J]\b"
    r"|\)? are (?:both |all )?(?:correct|right|true|valid))"
)
"""What follows a letter when another is chosen with it: `B or C`, `B、D`, but not `B, and (C) is wrong`."""

_SECOND_OPTION = re.compile(
    r"[).:]? ?(?:(?![A-Z]\b|[Bb]oth\b)[\w'-]+ ){0,4}?(?![A-Z]\b)[\w'-]+(?:,|;|,? (?:or|and|&)) \(?([A-J])[).] (?=\w)"
)
"""The same where each letter has its wording: the `) granite and D) ` of `B) granite and D) wool`."""

_RULES_OUT = re.compile(
    r"(?:\)|(?:,? (?:and|or) |, ?|[、和])\(?[A-J])*+"  # further letters
    r"(?:[.)]? (?!because|since)[\w ]{1,40}?)?"  # the option's wording
    r" ?(?:(?:is|are) (?:all |both )?(?:wrong|incorrect|not)|[都均]?[不错錯])"
)
"""What follows a second letter that is only being ruled out: the ` and C are wrong` of `B, A and C are wrong`."""

_NAME_OR_FORMULA = re.compile(r"\. (?:[a-z]|[A-Z]\.)| ?[-+*/^(=]\S")
"""What follows a letter that opens a name or a formula: `E. coli`, `J. K. Rowling`, `(a)(b)`."""

_BREAK_OR_REASON = re.compile(r"$|[).,:;!\"，。！；：]| [-—(]| (?:because|since|as|is|seems|which|and|or|but)\b")
"""What follows a bare letter that stands apart from the words after it: `B.`, `B - Paris`, `B because`."""

_LOWER_CASE_WORD = re.compile(" [a-z]")
"""What follows `A` or `I` when it is an English word: `A city`, `I think`."""

_MENTION = re.compile(r"(?<![\w)])\(([A-Z])\)|\b(?i:option|choice) \(?([A-Z])\b|(?:^|(?<=[ :]))([A-Z])\)")
"""A letter anywhere in a sentence, in one of three groups: `(B)`, `option B`, `B)`. It is not the B of `P(B)`."""

_REJECTION = re.compile(r"\b(?:not|incorrect|wrong|trap|false|eliminated?|rule[ds]? out)\b|n't", re.I)
"""A word that speaks against an option: `not`, `ruled out`."""


def offered_letters(choices: Sequence[str]) -> str:
    """Return the letters of the options, such as `ABCD`."""
    return ascii_uppercase[: len(choices) or _DEFAULT_OPTION_COUNT]


def lone_letter(text: str) -> str | None:
    """Return the letter as a capital if plain text is nothing but a letter, whether it is on offer or not."""
    found = _LONE_LETTER.fullmatch(text)
    return found[1].upper() if found else None


def named_option(text: str, choices: Sequence[str], *, is_choice: bool = True) -> str | None:
    """Return the letter of the option that plain text opens with, by letter or by wording, or else None.

    A text that chooses two letters gives both, as `B, C`.
    """
    letter = lone_letter(text)
    if letter and letter in offered_letters(choices):
        return letter
    if len(text) > LONGEST:
        return None
    if letter := _option_with_wording(text, choices):
        return letter
    first_sentence = strip_markup(sentences(text)[0])
    if letter := _option_with_wording(first_sentence, choices):
        return letter
    return _opening_letter(text, choices, is_choice)


def _option_with_wording(text: str, choices: Sequence[str]) -> str | None:
    """Return the letter of the one option that has this wording, or else of the one that has this value."""
    options = dict(zip(ascii_uppercase, map(strip_markup, choices), strict=False))
    if not options:
        return None
    matches = [letter for letter, option in options.items() if option.casefold() == text.casefold()]
    if not matches:
        matches = _options_with_value(text, options)
    return matches[0] if len(matches) == 1 else None


def _options_with_value(text: str, options: dict[str, str]) -> list[str]:
    """Return the letters of the options that are the same number as the text. `5` is `5 km`, but `5 m` is not."""
    value = numerals.exact_value(text)
    if value is None:
        return []
    matches = []
    for letter, option in options.items():
        if numerals.exact_value(option) != value:
            continue
        both_name_a_unit = option[-1].isalpha() and text[-1].isalpha()
        if not both_name_a_unit:
            matches.append(letter)
    return matches


def _opening_letter(text: str, choices: Sequence[str], is_choice: bool) -> str | None:
    """Return the letter that plain text opens with, or both of two, unless what follows shows that it is no choice."""
    found = _OPENING_LETTER.match(text)
    if found is None:
        return None
    letter = (found["bracketed"] or found["lower_case"] or found["bare"]).upper()
    rest = text[found.end() :]
    if found["bracketed"] and (listed := _NEXT_IN_BRACKETS.match(text, found.end("bracketed"))):
        return ", ".join(sorted({letter, listed[1]}))
    if letter not in offered_letters(choices) or _IS_WRONG.match(rest):
        return None
    if second := second_letter(rest):
        return ", ".join(sorted({letter, second}))
    if not is_choice and _NAME_OR_FORMULA.match(rest):
        return None
    if not found["bare"] or _BREAK_OR_REASON.match(rest):
        return letter
    # A bare letter runs straight into other words, as in `B Paris`.
    is_english_word = letter in "AI" and _LOWER_CASE_WORD.match(rest) is not None
    return letter if is_choice and not is_english_word else None


def second_letter(rest: str) -> str | None:
    """Return the letter that is chosen together with one, given the plain text that follows that one."""
    found = _SECOND_LETTER.match(rest) or _SECOND_OPTION.match(rest)
    if found is None:
        return None
    is_ruled_out = _RULES_OUT.match(rest, found.end(1))
    return None if is_ruled_out else found[1]


def mentioned_option(sentence: str, choices: Sequence[str], *, by_wording: bool = True) -> str | None:
    """Return the letter of the only option that a plain sentence mentions, unless the sentence speaks against it.

    With `by_wording`, a sentence that mentions no letter is searched for the wording of the options.
    """
    letters = {"".join(groups) for groups in _MENTION.findall(sentence)}
    letters &= set(offered_letters(choices))
    rest = sentence
    if not letters and by_wording:
        letters, rest = _remove_wordings(sentence, choices)
    if len(letters) != 1 or _REJECTION.search(rest):
        return None
    return letters.pop()


def _remove_wordings(sentence: str, choices: Sequence[str]) -> tuple[set[str], str]:
    """Return the letters of the options whose wording is in a sentence, and the sentence without those wordings.

    The longest go first, so that `New York` does not count as `York` too. Removing them also keeps a `not` within an
    option from being read as speaking against it.
    """
    letters = set()
    options = zip(ascii_uppercase, choices, strict=False)
    for letter, option in sorted(options, key=lambda pair: len(pair[1]), reverse=True):
        wording = strip_markup(option)
        if len(wording) <= 1 and not wording.isdigit():
            continue
        # The wording must not be part of a longer word or number, as 5 is in 15, 1/5 and 5.2.
        whole_wording = rf"(?<![\w.,/-]){re.escape(wording)}(?![\w/]|[.,]\d)"
        sentence, count = re.subn(whole_wording, "", sentence, flags=re.I)
        if count:
            letters.add(letter)
    return letters, sentence
