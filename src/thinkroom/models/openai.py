"""OpenAI, and any server that speaks its chat API (vLLM, llama.cpp and others)."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from thinkroom.core.call import Finish, Reply, Request, Usage
from thinkroom.core.errors import InputError
from thinkroom.models.base import CallError
from thinkroom.models.batching import CLOCK_SLACK, BatchFailed, Batching, Results, outcome
from thinkroom.models.remote import given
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
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: dict[str, Any] | None = None


class OpenAI(Batching):
    provider = "openai"
    default_url = "https://api.openai.com/v1"
    url_env = "OPENAI_BASE_URL"
    key_envs = ("OPENAI_API_KEY",)
    most_requests = 50_000
    most_bytes = 200_000_000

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
        body = self._body(request)
        try:
            with self.translated():
                # The SDK's typed layer would triple the CPU per call, and accepts malformed bodies besides.
                return self._parse(await self.client.post("/chat/completions", body=body, cast_to=bytes))
        except CallError as error:
            if "max_tokens" not in body or not re.search("(?i)unsupported.*max_completion_tokens", str(error)):
                raise
        self._cap_field = "max_completion_tokens"
        return await self.complete(request)

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        route = {"method": "POST", "url": "/v1/chat/completions"}
        lines = [{"custom_id": name, **route, "body": self._body(request)} for name, request in requests.items()]
        with self.translated():
            content = msgspec.json.Encoder().encode_lines(lines)
            file = await self.client.files.create(file=(f"{tag}.jsonl", content), purpose="batch")
            batch = await self.client.batches.create(
                input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h", metadata={"tag": tag}
            )
            return batch.id

    async def find(self, tag: str, since: float, size: int, taken: Collection[str]) -> str | None:
        with self.translated():
            async for batch in self.client.batches.list(limit=100):
                if (batch.metadata or {}).get("tag") == tag:
                    return batch.id
                if batch.created_at < since - CLOCK_SLACK:
                    break
        return None

    async def results(self, batch: str) -> Results | None:
        results: Results = {}
        with self.translated():
            job = await self.client.batches.retrieve(batch)
            if job.status == "failed":
                raise BatchFailed(self.scrub(job.errors.to_json() if job.errors else "no cause was given"))
            if job.status not in ("completed", "expired", "cancelled"):
                return None
            for file in filter(None, (job.output_file_id, job.error_file_id)):
                for line in msgspec.json.Decoder().decode_lines((await self.client.files.content(file)).content):
                    if response := line.get("response"):
                        status, body = response["status_code"], msgspec.json.encode(response["body"])
                        failure = self.refusal(status, body.decode(), {}) if status != 200 else None
                        results[line["custom_id"]] = failure or outcome(partial(self._parse, body))
        return results

    def _body(self, request: Request) -> dict[str, Any]:
        shape = {"name": "reply", "strict": True, "schema": request.schema}
        return given(
            model=self.name,
            messages=msgspec.to_builtins(request.messages),
            reasoning_effort=self.settings.effort,
            temperature=self.settings.temperature,
            top_p=self.settings.top_p,
            seed=self.settings.seed_for(request.sample),
            response_format=request.schema and {"type": "json_schema", "json_schema": shape},
            **{self._cap_field: request.cap},
        )

    def _parse(self, body: bytes) -> Reply:
        completion = self.decode(body, _Completion)
        choice, usage = completion.choices[0], self.decode(msgspec.json.encode(completion.usage or {}), _Usage)
        message = choice.message or _Message()
        text = message.content or ""
        if isinstance(text, list):
            text = "".join(str(part.get("text", "")) for part in text if part.get("type") == "text")
        finish: Finish = "stop"
        if choice.finish_reason in ("length", "model_length"):
            finish = "length"
        elif message.refusal or choice.finish_reason == "content_filter":
            finish = "refused"
        elif choice.finish_reason in ("error", "abort"):
            raise CallError("lost", f"the server gave up on the reply ({choice.finish_reason})")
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
