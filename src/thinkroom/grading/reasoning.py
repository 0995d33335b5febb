"""What is visible of a reply: all but its hidden reasoning and the tokens of its chat template.

Servers often pass these on as text. To read a new model's, add its spelling to the tables here.
"""

import json
import re
from itertools import islice

from thinkroom.grading.json_values import FENCED, container

_THINK_WORD = r"(?:[\w-]{1,20}:)?(?:think(?:ing)?|thought)"
"""A pattern for the name of a tag around reasoning, with or without a namespace: `think`, `seed:think`."""

_REASONING_TAGS = (
    (rf"<{_THINK_WORD}>", rf"</{_THINK_WORD}>"),
    (r"\[THINK(?:ING)?\]", r"\[/THINK(?:ING)?\]"),
    ("◁think▷", "◁/think▷"),
    (r"<\|think(?:ing)?\|>", r"<\|/think(?:ing)?\|>"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<\|im_start\|>think", r"<\|im_start\|>answer"),
    ("<unused94>", "<unused95>"),
    (r"\AThinking\.\.\.(?=\n.*done thinking)", r"\.\.\.done thinking\."),
    (r"\AHere are my reasoning steps:(?=.*\[BEGIN FINAL)", r"\[BEGIN FINAL RESPONSE\]"),
)
"""Patterns for what opens reasoning and what closes it. Case does not matter."""
_SIGNS_OF_TAGS = ("<", "[", "◁", "...done")
"""Every reply with a tag or a token has one of these, so other replies need no search."""

_ENDS_OF_TURN = (
    r"<\|(?:eot|eot_id|eom_id|im_end|end|return|call|endoftext|end_of_text|end_of_turn|user|endofturn)\|>",
    r"<\|im_start\|>(?!think|answer)|\[END FINAL RESPONSE\]|<\|END_OF_TURN_TOKEN\|>|\[\|endofturn\|\]|<turn\|>",
    r"<｜(?:end▁of▁sentence|User)｜>",
    r"</s>|<(?:\w+:)?eos>|<end_of_turn>|<start_of_turn>",
)
"""Patterns for the tokens that end the assistant's turn or open another. Whatever follows them is no part of it."""

_ECHOED_PROMPT = re.compile(
    r"(?:<s>|<bos>|<\|begin_of_text\|>|<｜begin▁of▁sentence｜>|\s){0,9}"
    r"(?:(?:<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|<\|)(?:system|user)\b|<｜User｜>)"
)
_OWN_TURN = re.compile(
    r"<\|start_header_id\|>assistant<\|end_header_id\|>|<\|im_start\|>assistant|<start_of_turn>model"
    r"|<\|assistant\|>|<｜Assistant｜>"
)
"""The start of a log that repeats the prompt, and the tokens that open the assistant's turn."""
_OPENING_TOKENS = re.compile(rf"(?:\s*+(?:<bos>|<pad>|</s>|<\|endoftext\|>|{_OWN_TURN.pattern}))*+")

_OTHER_TOKEN = re.compile(r"(?<![\"'`])<\|\w{2,40}\|>|<\|\w{2,40}\|>(?![\"'`])|(?:<pad>)+\Z")
"""Any other token that is not quoted, such as `<|begin_of_solution|>`."""

# The harmony format sends reasoning on one channel and the reply on another. A server that drops special tokens leaves
# only the channels' names, run into the text: `analysisThey want a city.assistantfinalOslo`.
_FINAL_CHANNEL = re.compile(
    r"<\|channel\|>final\b[^<]{0,20}(?:<\|constrain\|>\w+)?<\|message\|>|assistantfinal|\Afinal(?=[A-Z])"
)
_CALL_CHANNEL = re.compile(
    r"to=functions\.(?P<name>[\w.-]{1,100}).{0,80}?<\|message\|>(?P<arguments>\{.*?)(?:<\|call\|>|\Z)", re.S
)
_REASONING_CHANNEL = re.compile(r"<\|channel\|>(?:analysis|commentary)\b|\A(?:assistant)?analysis(?=[A-Z])")

_OPENS, _CLOSES = ("|".join(patterns) for patterns in zip(*_REASONING_TAGS, strict=True))
_TAG = re.compile(f"(?:{_OPENS})|(?P<closes>{_CLOSES})", re.I | re.S)
_END_OF_TURN = re.compile("|".join(_ENDS_OF_TURN))
_MOST_TOKENS = 100
"""Only so many are looked at, since a reply that loops can hold thousands."""
_QUOTES = ('"', "'", "`")


def visible(text: str) -> str:
    """Return the reply as its user is meant to see it, or an empty string if its reasoning is never closed."""
    text = _final_channel(text.strip())
    text = text.strip()
    if not any(sign in text for sign in _SIGNS_OF_TAGS) or container(text) is not None:
        return text
    text = _without_tagged_reasoning(_first_turn(text))
    return _OTHER_TOKEN.sub("", text).strip()


def _final_channel(text: str) -> str:
    """Return what a reply in the harmony format says on its final channel. Any other reply is returned whole."""
    if "final" in text and (final := _FINAL_CHANNEL.search(text)):
        return text[final.end() :]
    if "to=functions." in text and (call := _CALL_CHANNEL.search(text)):
        return f'{{"name": {json.dumps(call["name"])}, "arguments": {call["arguments"]}}}'
    is_only_reasoning = _REASONING_CHANNEL.match(text.removeprefix("<|start|>assistant"))
    return "" if is_only_reasoning else text


def _first_turn(text: str) -> str:
    """Return the assistant's turn, up to the first token that ends it. One that is a part of the text does not."""
    text = _from_own_turn(text)
    first_tag = _TAG.search(text)
    closing_tag = next((tag for tag in _TAG.finditer(text) if tag["closes"]), None)
    literal = [block.span() for block in FENCED.finditer(text)]
    if first_tag and closing_tag:
        literal.append((first_tag.start(), closing_tag.end()))
    strikes_out = "<s>" in text
    for token in islice(_END_OF_TURN.finditer(text), _MOST_TOKENS):
        before = text[token.start() - 1 : token.start()]
        is_quoted = before in _QUOTES and text.startswith(before, token.end())
        closes_html = token[0] == "</s>" and strikes_out and token.end() < len(text)
        is_literal = any(start <= token.start() < end for start, end in literal)
        if not (is_quoted or closes_html or is_literal):
            return text[: token.start()]
    return text


def _from_own_turn(text: str) -> str:
    """Return the text without a prompt that it repeats, or the tokens that open it."""
    if _ECHOED_PROMPT.match(text):
        text = _OWN_TURN.split(text)[-1]
    if "</s>" not in text.removesuffix("</s>"):  # Otherwise `<s>` may strike out a word.
        text = text.removeprefix("<s>")
    opening = _OPENING_TOKENS.match(text)
    return text[opening.end() :] if opening else text


def _without_tagged_reasoning(text: str) -> str:
    kept: list[str] = []
    start = 0
    thinking = False
    for tag in _TAG.finditer(text):
        is_closing = bool(tag["closes"])
        if is_closing and not thinking:
            kept.clear()  # The chat template opened the block, so everything so far was reasoning.
        elif not thinking:
            kept.append(text[start : tag.start()])
        start = tag.end()
        thinking = not is_closing
    if thinking:
        return ""
    kept.append(text[start:])
    return "\n".join(kept)
