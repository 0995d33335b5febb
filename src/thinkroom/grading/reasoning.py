"""What is visible of a reply: all but its hidden reasoning and the tokens of its chat template.

Servers often pass these on as text. To read a new model's, add its tags to the table here, and its tokens to
those in turns.py.
"""

import json
import re

from thinkroom.grading import turns
from thinkroom.grading.json_values import container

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


def visible(text: str) -> str:
    """Return the reply as its user is meant to see it, or an empty string if its reasoning is never closed."""
    text = _final_channel(text.strip()).strip()
    if not any(sign in text for sign in _SIGNS_OF_TAGS) or container(text) is not None:
        return text
    text = turns.from_own_turn(text)
    text = turns.to_end_of_turn(text, passed_over=_first_reasoning(text))
    text = _without_tagged_reasoning(text)
    return turns.without_other_tokens(text).strip()


def _final_channel(text: str) -> str:
    """Return what a reply in the harmony format says on its final channel. Any other reply is returned whole."""
    if "final" in text and (final := _FINAL_CHANNEL.search(text)):
        return text[final.end() :]
    if "to=functions." in text and (call := _CALL_CHANNEL.search(text)):
        return f'{{"name": {json.dumps(call["name"])}, "arguments": {call["arguments"]}}}'
    is_only_reasoning = _REASONING_CHANNEL.match(text.removeprefix("<|start|>assistant"))
    return "" if is_only_reasoning else text


def _first_reasoning(text: str) -> range:
    """Return the positions of the first reasoning that is closed, in which a model may speak of its own tokens."""
    first_tag = _TAG.search(text)
    closing_tag = next((tag for tag in _TAG.finditer(text) if tag["closes"]), None)
    return range(first_tag.start(), closing_tag.end()) if first_tag and closing_tag else range(0)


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
