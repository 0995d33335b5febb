"""What is visible of a reply: all but its hidden reasoning and the tokens of its chat template.

Servers often pass these on as text. To read a new model's, add its spelling to the tables here.
"""

import re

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
)
"""Patterns for what opens reasoning and what closes it. Case does not matter."""

_ENDS_OF_TURN = (
    r"<\|(?:eot|eot_id|eom_id|im_end|im_start|end|return|call|endoftext|end_of_text|end_of_turn|user|endofturn)\|>",
    r"<\|END_OF_TURN_TOKEN\|>|\[\|endofturn\|\]|<turn\|>",
    r"<｜(?:end▁of▁sentence|User)｜>",
    r"</s>|<(?:\w+:)?eos>|<end_of_turn>|<start_of_turn>",
)
"""Patterns for the tokens that end the assistant's turn or open another. Whatever follows them is no part of it."""

_OPENING_TOKENS = re.compile(
    r"(?:\s*(?:<bos>|<pad>|<s>(?!.*?</s>\s*\w)"
    r"|<\|start_header_id\|>assistant<\|end_header_id\|>|<\|im_start\|>assistant|<start_of_turn>model))+"
)
"""The tokens that open the assistant's own turn. `<s>` may instead strike out a word."""

_OTHER_TOKEN = re.compile(r"(?<![\"'`])<\|\w{2,40}\|>|<\|\w{2,40}\|>(?![\"'`])|(?:<pad>)+\Z")
"""Any other token that is not quoted, such as `<|begin_of_solution|>`."""

# The harmony format sends reasoning on one channel and the reply on another. A server that drops special tokens leaves
# only the channels' names, run into the text: `analysisThey want a city.assistantfinalOslo`.
_FINAL_CHANNEL = re.compile(
    r"<\|channel\|>final\b[^<]{0,20}(?:<\|constrain\|>\w+)?<\|message\|>|assistantfinal|\Afinal(?=[A-Z])"
)
_REASONING_CHANNEL = re.compile(r"<\|channel\|>(?:analysis|commentary)\b|\A(?:assistant)?analysis(?=[A-Z])")

_OPENS, _CLOSES = ("|".join(patterns) for patterns in zip(*_REASONING_TAGS, strict=True))
_TAG = re.compile(f"(?:{_OPENS})|(?P<closes>{_CLOSES})", re.I)
_END_OF_TURN = re.compile("|".join(_ENDS_OF_TURN))
_QUOTES = ('"', "'", "`")


def visible(text: str) -> str:
    """Return the reply as its user is meant to see it, or an empty string if its reasoning is never closed."""
    text = _final_channel(text.strip())
    if "<" not in text and "[" not in text and "◁" not in text:
        return text.strip()
    text = _without_tagged_reasoning(_first_turn(text))
    return _OTHER_TOKEN.sub("", text).strip()


def _final_channel(text: str) -> str:
    """Return what a reply in the harmony format says on its final channel. Any other reply is returned whole."""
    if "final" in text and (final := _FINAL_CHANNEL.search(text)):
        return text[final.end() :]
    is_only_reasoning = _REASONING_CHANNEL.match(text.removeprefix("<|start|>assistant"))
    return "" if is_only_reasoning else text


def _first_turn(text: str) -> str:
    """Return the text up to the first token that ends a turn. One that is quoted or closes an HTML tag does not."""
    if opening := _OPENING_TOKENS.match(text):
        text = text[opening.end() :]
    strikes_out = "<s>" in text
    for token in _END_OF_TURN.finditer(text):
        before = text[token.start() - 1 : token.start()]
        is_quoted = before in _QUOTES and text.startswith(before, token.end())
        closes_html = token[0] == "</s>" and strikes_out and token.end() < len(text)
        if not is_quoted and not closes_html:
            return text[: token.start()]
    return text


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
