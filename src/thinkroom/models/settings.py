"""The settings after a model's name: `openai/gpt-5-mini,effort=low,temperature=0.7`."""

import hashlib
from typing import Annotated, Literal
from urllib.parse import urlsplit, urlunsplit

import msgspec
from msgspec import Meta, Struct

from thinkroom.core.amount import parse_tokens
from thinkroom.core.errors import InputError

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_Price = Annotated[float, Meta(ge=0, le=1e6)]
_SAMPLING = ("effort", "thinking", "temperature", "top_p", "seed", "cap_field")


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """None means that nothing is sent, and the provider's default holds."""

    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    thinking: int | None = None
    """A budget of thinking tokens, for the Anthropic and Gemini models that take no effort level."""
    temperature: Annotated[float, Meta(ge=0, le=5)] | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    seed: int | None = None
    cap: int | None = None
    """The cap of calls that name none."""
    cap_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    base_url: str | None = None
    key_env: Annotated[str, Meta(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    timeout: Annotated[float, Meta(gt=0, le=86400)] | None = None
    price_in: _Price | None = None
    """Dollars per million tokens, as are the other prices."""
    price_out: _Price | None = None
    price_cache_read: _Price | None = None
    price_cache_write: _Price | None = None

    def __str__(self) -> str:
        return self._show(self.__struct_fields__)

    def sampling(self) -> str:
        """The settings that change what the model writes."""
        return self._show(_SAMPLING)

    def seed_for(self, sample: int) -> int | None:
        """A seed of its own for each sample: with one seed for all, a vote would be n copies of one reply."""
        if self.seed is None:
            return None
        return int.from_bytes(hashlib.sha256(f"{self.seed} {sample}".encode()).digest()[:4]) >> 1

    def _show(self, keys: tuple[str, ...]) -> str:
        values = {key: getattr(self, key) for key in keys}
        if values.get("base_url"):
            values["base_url"] = public_url(values["base_url"])
        return "".join(f",{key}={str(value).removesuffix('.0')}" for key, value in values.items() if value is not None)


def parse_settings(pairs: list[str], model: str) -> Settings:
    values: dict[str, object] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or key not in Settings.__struct_fields__ or key in values:
            known = ", ".join(Settings.__struct_fields__)
            raise InputError(f"{model}: cannot use the setting {key[:12]!r}. Give each once, as key=value: {known}.")
        values[key] = parse_tokens(value, f"{model}: {key}") if key in ("cap", "thinking") else value
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        hint = f" The effort levels are {', '.join(EFFORTS)}." if "effort" in str(error) else ""
        raise InputError(f"{model}: a setting is wrong ({str(error).replace('$.', '')}).{hint}") from None


def public_url(url: str) -> str:
    """The address without the password or query that it may carry."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("The base URL is not an address such as http://localhost:8000/v1.")
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path.rstrip("/"), "", ""))
