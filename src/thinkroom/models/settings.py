"""The settings after a model's name: `openai/gpt-6-luna,effort=none,temperature=0.7`."""

import hashlib
import json
import re
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from thinkroom.core.amount import parse_tokens
from thinkroom.core.errors import InputError
from thinkroom.models.address import Address

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
EFFORTS: tuple[str, ...] = get_args(Effort)
"""The levels of reasoning effort, from least to most. Each provider maps them to its own."""

# The upper limits are beyond any real value, and only catch slips.
_Price = Annotated[float, Meta(ge=0, le=1e6)]
_Temperature = Annotated[float, Meta(ge=0, le=5)]
_Seconds = Annotated[float, Meta(gt=0, le=24 * 60 * 60)]
_VariableName = Annotated[str, Meta(pattern=r"^[A-Z_][A-Z0-9_]*$")]
"""The name of an environment variable, such as `MY_API_KEY`. A key that is pasted in its place does not match."""

_SAMPLING_KEYS = ("effort", "thinking", "temperature", "top_p", "seed", "cap_field", "extra_body")
"""The settings that change what a model writes. Stored replies are found by them, in this order."""
_TOKEN_KEYS = ("cap", "thinking")
"""The settings that are counts of tokens, and so may be typed as `4k`."""
_SHOWN_KEY_LENGTH = 12
"""An error repeats only so much of an unknown setting, in case it is a secret that was pasted by mistake."""
_OUR_FIELDS = {"model", "messages", "contents", "stream", "n", "max_tokens", "max_completion_tokens"}
"""`extra_body` may not set these, as caps, votes and the limit on spending rest on them."""
_TOKEN_OF_SETTINGS = re.compile(r'"(?:[^"\\]|\\.)*+"|[{},]')
"""A string of JSON, a brace or a comma."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of one model. None means that nothing is sent, and the provider's default holds."""

    effort: Effort | None = None
    thinking: int | None = None
    """A budget of thinking tokens, for the Anthropic and Gemini models that take no effort level."""
    temperature: _Temperature | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    seed: int | None = None
    cap: int | None = None
    """The cap of calls that name none."""
    cap_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The field in which an OpenAI-compatible server takes the cap."""
    extra_body: dict[str, Any] | None = None
    """Further fields for the body of every request, in the provider's own format."""
    logprobs: bool | None = None
    """Whether to ask for log-probabilities always or never. By default, a call that wants a score asks if it can."""
    base_url: str | None = None
    key_env: _VariableName | None = None
    """The environment variable that holds the API key."""
    timeout: _Seconds | None = None
    price_in: _Price | None = None
    """Dollars per million tokens, as are the other prices."""
    price_out: _Price | None = None
    price_cache_read: _Price | None = None
    price_cache_write: _Price | None = None

    def __str__(self) -> str:
        return self._as_text(self.__struct_fields__)

    def sampling(self) -> str:
        """Return the settings that change what the model writes, as they are typed."""
        return self._as_text(_SAMPLING_KEYS)

    def seed_for(self, sample: int) -> int | None:
        """Return a seed of its own for each sample: with one seed for all, a vote would be n copies of one reply."""
        if self.seed is None:
            return None
        digest = hashlib.sha256(f"{self.seed} {sample}".encode()).digest()
        return int.from_bytes(digest[:4]) >> 1  # 31 bits fit a server's signed 32-bit integer.

    def _as_text(self, keys: tuple[str, ...]) -> str:
        """Return those of the settings that are set, as in `,effort=low,temperature=1`, and without any secret."""
        text = ""
        for key in keys:
            value = getattr(self, key)
            if value is None:
                continue
            if key == "base_url" and value:
                value = Address(value).shown
            if key in ("extra_body", "logprobs"):
                value = json.dumps(value, separators=(",", ":"), sort_keys=True)
            text += f",{key}={str(value).removesuffix('.0')}"
        return text


def split_settings(model: str) -> list[str]:
    """Split `provider/name,key=value` at its commas, but not at those within a setting's JSON."""
    parts = []
    start = depth = 0
    for token in _TOKEN_OF_SETTINGS.finditer(model):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if token[0] == "," and depth <= 0:
            parts.append(model[start : token.start()])
            start = token.end()
    return [*parts, model[start:]]


def parse_settings(pairs: list[str], model: str) -> Settings:
    """Return the settings that a list of `key=value` gives. `model` is only named in errors."""
    values: dict[str, object] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or key not in Settings.__struct_fields__ or key in values:
            shown = key[:_SHOWN_KEY_LENGTH]
            known = ", ".join(Settings.__struct_fields__)
            raise InputError(f"{model}: cannot use the setting {shown!r}. Give each once, as key=value: {known}.")
        values[key] = value
        if key in _TOKEN_KEYS:
            values[key] = parse_tokens(value, f"{model}: {key}")
        elif key == "extra_body":
            values[key] = _parse_extra_body(value, model)
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).replace("$.", "")  # msgspec names a field by its path, as in `$.seed`.
        message = f"{model}: a setting is wrong ({problem})."
        if "effort" in problem:
            message += f" The effort levels are {', '.join(EFFORTS)}."
        raise InputError(message) from None


def _parse_extra_body(text: str, model: str) -> dict[str, Any]:
    try:
        fields = msgspec.json.decode(text, type=dict[str, Any])
    except (ValueError, RecursionError):
        raise InputError(f'{model}: extra_body is not a JSON object. Write it as extra_body={{"top_k":20}}.') from None
    if taken := sorted(_OUR_FIELDS.intersection(fields)):
        raise InputError(f"{model}: extra_body may not set {taken[0]}, which thinkroom sets itself.")
    return fields
