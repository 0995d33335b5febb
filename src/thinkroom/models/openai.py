"""OpenAI, and any server that speaks its chat API (vLLM, llama.cpp and others)."""

import re
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from thinkroom.core.call import Finish, Reply, Request, Usage
from thinkroom.core.errors import InputError
from thinkroom.models.base import CallError
from thinkroom.models.remote import Remote
from thinkroom.models.settings import Settings

if TYPE_CHECKING:
    from openai import AsyncOpenAI


class _Details(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Message(Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: dict[str, Any] | None = None


class OpenAI(Remote):
    provider = "openai"
    default_url = "https://api.openai.com/v1"
    url_env = "OPENAI_BASE_URL"
    key_envs = ("OPENAI_API_KEY",)

    def __init__(self, name: str, settings: Settings) -> None:
        if settings.thinking:
            raise InputError(f"openai/{name} takes effort=, not thinking=.")
        super().__init__(name, settings)
        # OpenAI's reasoning models refuse the old field, and several other servers silently drop the new one.
        new = self.official or re.match(r"o\d|gpt-[5-9]", name)
        self._cap_field = settings.cap_field or ("max_completion_tokens" if new else "max_tokens")
        self._client: AsyncOpenAI | None = None

    @property
    def client(self) -> "AsyncOpenAI":
        if self._client is None:
            from openai import AsyncOpenAI

            self._client = AsyncOpenAI(api_key=self.key(), base_url=self.url, timeout=self.timeout, max_retries=0)
        return self._client

    async def complete(self, request: Request) -> Reply:
        import openai

        body = self.body(request)
        try:
            # The SDK's typed layer would triple the CPU per call, and accepts malformed bodies besides.
            return self.parse(await self.client.post("/chat/completions", body=body, cast_to=bytes))
        except openai.APIStatusError as error:
            text = error.response.text
            if "max_tokens" in body and "max_completion_tokens" in text and "unsupported" in text.lower():
                self._cap_field = "max_completion_tokens"
                return await self.complete(request)
            raise self.refusal(error.status_code, text, error.response.headers) from None
        except openai.APIError as error:
            raise self.no_response(error) from None

    def body(self, request: Request) -> dict[str, Any]:
        body = {
            "model": self.name,
            "messages": msgspec.to_builtins(request.messages),
            self._cap_field: request.cap,
            "reasoning_effort": self.settings.effort,
            "temperature": self.settings.temperature,
            "top_p": self.settings.top_p,
            "seed": self.settings.seed_for(request.sample),
        }
        if request.schema:
            shape = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        return {key: value for key, value in body.items() if value is not None}

    def parse(self, body: bytes) -> Reply:
        try:
            completion = msgspec.json.decode(body, type=_Completion)
            choice = completion.choices[0]
            usage = msgspec.convert(completion.usage or {}, _Usage, strict=False)
        except (ValueError, IndexError, RecursionError):
            raise CallError("lost", f"not a chat completion: {self.scrub(body.decode(errors='replace'))}") from None
        message = choice.message or _Message()
        text = message.content or ""
        if isinstance(text, list):
            text = "".join(str(part.get("text", "")) for part in text if part.get("type") == "text")
        finish: Finish = "stop"
        if choice.finish_reason in ("length", "model_length"):
            finish = "length"
        elif message.refusal or choice.finish_reason in ("content_filter", "error", "abort"):
            finish = "refused"
        return Reply(text or message.refusal or "", finish, _normalise(usage), raw_usage=completion.usage)

    async def close(self) -> None:
        if self._client:
            await self._client.close()
        self._client = None


def _normalise(usage: _Usage) -> Usage:
    read, wrote = usage.prompt_tokens_details or _Details(), usage.completion_tokens_details or _Details()
    prompt, output = usage.prompt_tokens, usage.completion_tokens
    if not prompt and not output:  # some servers fill the counts that they lack with zeros
        return Usage()
    # Reasoning is inside completion_tokens, except on servers whose total shows that they left it out.
    if prompt and output is not None and usage.total_tokens == prompt + output + (wrote.reasoning_tokens or 0):
        output += wrote.reasoning_tokens or 0
    return Usage(prompt or None, output, read.cached_tokens or 0, read.cache_write_tokens or 0, wrote.reasoning_tokens)
