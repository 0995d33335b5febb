"""The answer that a reply gives, for each kind of answer.

An answer that the reply marks, in a box or after words such as `Answer:`, comes first. Only without one is the answer
guessed from how the reply ends or opens. docs/grading.md lists the rules.
"""

import re
from functools import lru_cache

from thinkroom.grading import numerals, phrases, quantities, units
from thinkroom.grading.choices import named_option
from thinkroom.grading.chosen import chosen_letter, implied_option
from thinkroom.grading.markup import has_commands, is_formula, strip_markup
from thinkroom.grading.reply import LONGEST, declines, ending, sentences
from thinkroom.grading.statements import Statement, find_statements
from thinkroom.grading.yes_no import opening_yes_or_no

_MOST_SENTENCES_IN_YES_OR_NO = 2
"""A longer reply that opens with `Yes,` may only be agreeing to help, so its result is looked for instead."""
_RECENT_REPLIES = 256
"""So many results are kept, since a debate asks about one message once for each of its readers."""
_CUT_OFF_REACH = 100
"""How many characters at the end of a reply are searched for a box or marker that was cut off."""

_CUT_OFF = re.compile(r"\\boxed\{[^}]*$|(?i:answer)(?: is)?:?\**$")
r"""The end of a reply that stopped just as it came to its answer: `\boxed{1`, `The answer is`."""

_LEADS_TO_RESULT = re.compile(r"that\b|[^A-Za-z]")
"""What follows `the answer is` when a result is still to come: `that she has 18`, `3 + 4 = 7`."""

_STARTS_WORKING = re.compile(r"(?i)\W*(?:first|let|to (?:find|solve)|step|we (?:need|know))\b")
"""The first words of a solution: `First we add`, `Let x be`."""

_NAME_WITH_NUMBER = re.compile(r"^(?!Total|About|Only|Just)(?:[A-Z]\w* ){1,4}\d+$")
"""A whole line that is a name with a number in it: `Apollo 11`, but not `About 11`."""

_FREE_DIGIT = re.compile(r"(?<![A-Z] )(?<![\w-])\d")
"""A digit that starts a number of its own: not that of `H2O`, `B-52` or `UTC 5`."""

_FREE_NUMBER = re.compile(r"(?<![\w-])-?\d")
"""The start of a number of either sign that is no part of a word: the `-7` of `It fell to -7`, not that of `F-7`."""

_PLEASANTRY = re.compile(r"(?:please )?(?:let me know|feel free|(?:I )?hope (?:this|that))", re.I)
"""A closing courtesy, whose numbers are no answer: `Let me know if you need 1 more`."""

_STEP_NUMBER = re.compile(r"^(?:\d{1,2}[.)] |\W*Step \d+\W*)")
"""The number of a step or list item: `3. `, `**Step 3:** `."""


@lru_cache(_RECENT_REPLIES)
def extract(text: str, kind: str, choices: tuple[str, ...]) -> str | None:
    """Return the answer in the visible part of a reply, or None if it gives none.

    `kind` is one of KINDS, and `choices` holds the wording of the options, if the question has any.
    """
    if kind == "choice" or (choices and kind == "auto"):
        return chosen_letter(text, choices)
    statements = find_statements(text)
    for statement in statements:
        # Where words are wanted, a refusal such as `Not available` may be the answer.
        if kind != "text" and statement.form != "supposed" and declines(statement.text):
            return None
        if answer := _stated_answer(statement, kind):
            return answer
    if kind == "text":
        return phrases.unmarked_phrase(text)
    if kind == "auto":
        return _letter_or_phrase(text, statements) or _unmarked_answer(text, kind)
    return _unmarked_answer(text, kind)


def _stated_answer(statement: Statement, kind: str) -> str | None:
    """Return the answer in one statement, or None if it holds no answer of this kind."""
    is_box = statement.form == "box"
    if len(statement.text) > LONGEST:
        return statement.text if is_box or statement.text.isdigit() else None
    if kind == "text":
        words = strip_markup(statement.text) if is_box else phrases.opening_phrase(statement.text)
        return words or None
    line = strip_markup(statement.text)
    if kind == "auto":
        if yes_or_no := opening_yes_or_no(line):
            return yes_or_no
        letter = named_option(line, (), is_choice=False)
        if letter:
            may_be_variable = len(line) == 1 and line.islower()
            return line if may_be_variable else letter
    if not is_box:
        return _answer_after_marker(statement, line, kind)
    if kind != "number" and quantities.is_sentence_with_number(line):
        return numerals.final_number(line)
    return quantities.bare_quantity(line, kind) or None


def _answer_after_marker(statement: Statement, line: str, kind: str) -> str | None:
    """Return the answer in a statement that is no box. `line` is the statement's text without its markup."""
    sentence = sentences(statement.text)[0]
    if kind == "number":
        sentence = sentence.rstrip("!")  # It is an exclamation, not a factorial.
    if quantity := quantities.opening_quantity(sentence, kind):
        return quantity
    if statement.form != "label" and not _LEADS_TO_RESULT.match(line):
        # Prose may only describe the answer, as in `the answer is found by adding 2`.
        return phrases.math_term(sentence) if kind == "math" else None
    if kind != "number" and not _has_number(line, _FREE_DIGIT):
        if has_commands(sentence):
            return quantities.quantity_within(sentence, kind)
        return phrases.opening_phrase(statement.text) or None
    if sentence.endswith(":") or _STARTS_WORKING.match(sentence):
        return None  # The label heads the working, not the result.
    return quantities.quantity_within(sentence, kind)


def _has_number(line: str, number: re.Pattern[str]) -> bool:
    """Return whether the pattern finds a number in a plain line, unless the line is a name such as `Apollo 11`."""
    return number.search(line) is not None and not _NAME_WITH_NUMBER.match(line)


def _letter_or_phrase(text: str, statements: list[Statement]) -> str | None:
    """Return a letter, a yes or no, or a few stated words, for a reply of unknown kind that states no quantity."""
    if letter := implied_option(text, (), is_choice=False):
        return letter
    if not statements:
        yes_or_no = opening_yes_or_no(text)
        if yes_or_no and len(sentences(text[:LONGEST])) <= _MOST_SENTENCES_IN_YES_OR_NO:
            return yes_or_no
    for statement in statements:
        if statement.form != "prose":
            continue
        phrase = phrases.opening_phrase(statement.text)
        if phrase and len(phrase.split()) <= phrases.MOST_WORDS_IN_PHRASE:
            return phrase
    return None


def _unmarked_answer(text: str, kind: str) -> str | None:
    """Return the answer of a reply that marks none: all of a bare reply, or else the last result in it."""
    if text.isascii() and text.isdigit():
        return text
    last_sentences = sentences(ending(text))
    if declines(last_sentences[-1]) or _CUT_OFF.search(text[-_CUT_OFF_REACH:]):
        return None
    if len(last_sentences) == 1 and len(text) <= LONGEST:
        line = strip_markup(text)
        if numerals.exact_value(line) or is_formula(line) or units.is_compound(line):
            return quantities.bare_quantity(line, kind)
        if kind == "auto" and not _has_number(line, _FREE_NUMBER):
            return phrases.unmarked_phrase(text)
    if number := _number_before_reasons(text, last_sentences[-1]):
        return number
    if result := _last_result(last_sentences, kind):
        return result
    if kind == "number":
        return None
    if kind == "math":
        return phrases.math_term(text)
    return phrases.unmarked_phrase(text)


def _number_before_reasons(text: str, last_sentence: str) -> str | None:
    """Return the number that is alone on a reply's first line, unless the reply also ends with a number alone."""
    first_line = strip_markup(text.partition("\n")[0])
    if not numerals.exact_value(first_line) or first_line != numerals.leading_number(first_line):
        return None
    if numerals.exact_value(strip_markup(last_sentence)):
        return None
    return first_line


def _last_result(last_sentences: list[str], kind: str) -> str | None:
    """Return the result of the last sentence that has one, passing over questions and courtesies."""
    for sentence in reversed(last_sentences):
        if sentence.endswith("?") or _PLEASANTRY.match(sentence):
            continue
        if result := quantities.quantity_within(_STEP_NUMBER.sub("", sentence), kind):
            return result
    return None
