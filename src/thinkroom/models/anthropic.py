"""Anthropic's Messages API."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from thinkroom.core.call import Finish, Reply, Request, Usage
from thinkroom.core.errors import InputError
from thinkroom.models.base import CallError
from thinkroom.models.batching import CLOCK_SLACK, Batching, Results, outcome
from thinkroom.models.remote import given
from thinkroom.models.settings import Settings

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

STREAM_ABOVE = 21_000
"""A reply with a higher cap can take so long that an idle connection is dropped."""
_FINISH: dict[str | None, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
}
_STATUS = {"invalid_request_error": 400, "authentication_error": 401, "billing_error": 402, "not_found_error": 404}


class _Details(Struct):
    thinking_tokens: int | None = None


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens_details: _Details | None = None


class _Block(Struct):
    type: str
    text: str | None = None


class _Message(Struct):
    content: list[_Block] | None
    stop_reason: str | None = None
    usage: dict[str, Any] | None = None


class Anthropic(Batching):
    provider = "anthropic"
    sdk = ("anthropic", "anthropic")
    default_url = "https://api.anthropic.com"
    url_env = "ANTHROPIC_BASE_URL"
    key_envs = ("ANTHROPIC_API_KEY",)
    most_requests = 100_000
    most_bytes = 256_000_000

    def __init__(self, name: str, settings: Settings) -> None:
        if settings.seed is not None:
            raise InputError(f"anthropic/{name} takes no seed.")
        super().__init__(name, settings)
        self._client: AsyncAnthropic | None = None

    @property
    def client(self) -> "AsyncAnthropic":
        if self._client is None:
            from anthropic import AsyncAnthropic

            url = self.url.rstrip("/").removesuffix("/v1")
            self._client = AsyncAnthropic(api_key=self.key(), base_url=url, timeout=self.timeout, max_retries=0)
        return self._client

    async def complete(self, request: Request) -> Reply:
        body = self._body(request)
        with self.translated():
            if body["max_tokens"] <= STREAM_ABOVE:
                return self._parse(await self.client.post("/v1/messages", body=body, cast_to=bytes))
            required = {key: body.pop(key) for key in ("model", "max_tokens", "messages")}
            async with self.client.messages.stream(**required, extra_body=body) as stream:
                return self._parse((await stream.get_final_message()).to_json().encode())

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        body = {"requests": [{"custom_id": name, "params": self._body(asked)} for name, asked in requests.items()]}
        with self.translated():
            made = await self.client.post("/v1/messages/batches", body=body, cast_to=bytes)
            return str(msgspec.json.decode(made)["id"])

    async def find(self, tag: str, since: float, size: int, taken: Collection[str]) -> str | None:
        """These batches carry no label, so ours is the one of its size that began nearest to our attempt."""
        near = {}
        with self.translated():
            async for batch in self.client.messages.batches.list(limit=100):
                if (gap := batch.created_at.timestamp() - since) < -CLOCK_SLACK:
                    break
                if batch.id not in taken and sum(batch.request_counts.model_dump().values()) == size:
                    near[batch.id] = abs(gap)
        return min(near, key=near.__getitem__, default=None)

    async def results(self, batch: str) -> Results | None:
        results: Results = {}
        with self.translated():
            if (await self.client.messages.batches.retrieve(batch)).processing_status != "ended":
                return None
            async for item in await self.client.messages.batches.results(batch):
                if item.result.type == "succeeded":
                    message = item.result.message.to_json(warnings=False).encode()
                    results[item.custom_id] = outcome(partial(self._parse, message))
                elif item.result.type == "errored":
                    error = item.result.error.error
                    results[item.custom_id] = self.refusal(_STATUS.get(error.type, 500), error.message, {})
        return results

    async def close(self) -> None:
        if self._client:
            await self._client.close()
        self._client = None

    def _body(self, request: Request) -> dict[str, Any]:
        effort, thinking = self.settings.effort, None
        if self.settings.thinking:
            if self.settings.thinking >= (request.cap or 0):
                raise CallError(
                    "rejected", f"a cap of {request.cap} leaves nothing after thinking={self.settings.thinking}"
                )
            thinking = {"type": "enabled", "budget_tokens": self.settings.thinking}
        elif effort:
            thinking = {"type": "disabled" if effort == "none" else "adaptive"}
        output = given(
            effort={"none": None, "minimal": "low"}.get(effort or "none", effort),
            format=request.schema and {"type": "json_schema", "schema": request.schema},
        )
        return given(
            model=self.name,
            max_tokens=request.cap,
            system=request.system,
            messages=[{"role": message.role, "content": message.content} for message in request.dialogue],
            thinking=thinking,
            output_config=output or None,
            temperature=self.settings.temperature,
            top_p=self.settings.top_p,
        )

    def _parse(self, body: bytes) -> Reply:
        message = self.decode(body, _Message)
        used = self.decode(msgspec.json.encode(message.usage or {}), _Usage)
        read, wrote = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
        prompt = None if used.input_tokens is None else used.input_tokens + read + wrote  # theirs leaves the cache out
        thinking = (used.output_tokens_details or _Details()).thinking_tokens
        text = "".join(block.text or "" for block in message.content or () if block.type == "text")
        usage = Usage(prompt, used.output_tokens, read, wrote, thinking)
        return Reply(text, _FINISH.get(message.stop_reason, "refused"), usage, raw_usage=message.usage)
