"""The tokens of a chat template that mark whose turn it is, where a server leaves them in the text of a reply."""

import re
from itertools import islice

from thinkroom.grading.json_values import FENCED

_ENDS_OF_TURN = (
    r"<\|(?:eot|eot_id|eom_id|im_end|end|return|call|endoftext|end_of_text|end_of_turn|user|endofturn)\|>",
    r"<\|im_start\|>(?!think|answer)|\[END FINAL RESPONSE\]|<\|END_OF_TURN_TOKEN\|>|\[\|endofturn\|\]|<turn\|>",
    r"<｜(?:end▁of▁sentence|User)｜>",
    r"</s>|<(?:\w+:)?eos>|<end_of_turn>|<start_of_turn>",
)
"""Patterns for the tokens that end the assistant's turn or open another. Whatever follows them is no part of it."""
_END_OF_TURN = re.compile("|".join(_ENDS_OF_TURN))

_ECHOED_PROMPT = re.compile(
    r"(?:<s>|<bos>|<\|begin_of_text\|>|<｜begin▁of▁sentence｜>|\s){0,9}"
    r"(?:(?:<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|<\|)(?:system|user)\b|<｜User｜>)"
)
"""The start of a log that repeats the prompt: `<|im_start|>user`."""

_OWN_TURN = re.compile(
    r"<\|start_header_id\|>assistant<\|end_header_id\|>|<\|im_start\|>assistant|<start_of_turn>model"
    r"|<\|assistant\|>|<｜Assistant｜>"
)
"""The tokens that open the assistant's turn."""

_OPENING_TOKENS = re.compile(rf"(?:\s*+(?:<bos>|<pad>|</s>|<\|endoftext\|>|{_OWN_TURN.pattern}))*+")
"""All the tokens that may stand before the first word of a reply."""

_OTHER_TOKEN = re.compile(r"(?<![\"'`])<\|\w{2,40}\|>|<\|\w{2,40}\|>(?![\"'`])|(?:<pad>)+\Z")
"""Any other token that is not quoted, such as `<|begin_of_solution|>`."""

_MOST_TOKENS = 100
"""Only so many are looked at, since a reply that loops can hold thousands."""
_QUOTES = ('"', "'", "`")


def from_own_turn(text: str) -> str:
    """Return the text without a prompt that it repeats, or the tokens that open it."""
    if _ECHOED_PROMPT.match(text):
        text = _OWN_TURN.split(text)[-1]
    if "</s>" not in text.removesuffix("</s>"):  # Otherwise `<s>` may strike out a word.
        text = text.removeprefix("<s>")
    opening = _OPENING_TOKENS.match(text)
    return text[opening.end() :] if opening else text


def to_end_of_turn(text: str, passed_over: range) -> str:
    """Return the text up to the first token that ends the turn. One in code, or at these positions, does not."""
    skipped = [passed_over, *(range(*block.span()) for block in FENCED.finditer(text))]
    for token in islice(_END_OF_TURN.finditer(text), _MOST_TOKENS):
        is_skipped = any(token.start() in positions for positions in skipped)
        if not is_skipped and not _is_ordinary_text(token):
            return text[: token.start()]
    return text


def _is_ordinary_text(token: re.Match[str]) -> bool:
    """Say whether a token stands in quotes, or is the `</s>` of HTML's `<s>old</s> new`."""
    text = token.string
    before = text[token.start() - 1 : token.start()]
    if before in _QUOTES and text.startswith(before, token.end()):
        return True
    return token[0] == "</s>" and "<s>" in text and token.end() < len(text)


def without_other_tokens(text: str) -> str:
    """Return the text without the tokens that mark no turn."""
    return _OTHER_TOKEN.sub("", text)
