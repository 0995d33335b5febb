"""Anthropic's Messages API."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from thinkroom.core.call import Finish, Listener, Reply, Request, Usage
from thinkroom.core.errors import InputError
from thinkroom.core.message import tool_call
from thinkroom.models import anthropic_chat, chat_parts, families
from thinkroom.models.anthropic_stream import whole_message
from thinkroom.models.base import CallError
from thinkroom.models.batching import CLOCK_SLACK, Batching, Results, outcome
from thinkroom.models.remote import given, read_json, read_usage
from thinkroom.models.settings import Settings
from thinkroom.models.streams import event_in, relaying

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

STREAM_ABOVE = 21_000
"""Replies with a higher cap are streamed, since they can take so long that an idle connection is dropped."""
_PAGE_SIZE = 100
"""How many batches are listed in one request. Ours is recent, so one page is nearly always enough."""
_FINISH_FOR_STOP_REASON: dict[str, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
}
"""Any other reason counts as a refusal."""
_STATUS_FOR_ERROR = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "not_found_error": 404,
    "rate_limit_error": 429,
}
"""The HTTP status that each kind of error has in a plain call. Any other counts as a server error."""
_FIRST_WITH_LEVELS = 4.6
_FIRST_WITHOUT_BUDGETS = 4.7
"""Versions of Claude. From this one on, it refuses a temperature too."""
_LEAST_BUDGET = 1024


# The parts of a response that are read, under the API's own names.


class _OutputDetails(Struct):
    thinking_tokens: int | None = None


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens_details: _OutputDetails | None = None


class _Block(Struct):
    type: str
    text: str | None = None
    id: str | None = None
    name: str = ""
    input: Any = None


class _Message(Struct):
    content: list[_Block] | None = None
    stop_reason: str | None = None
    usage: Any = None
    error: dict[str, Any] | None = None


class Anthropic(Batching):
    """A Claude model, called singly or through the Message Batches API."""

    provider = "anthropic"
    sdk = ("anthropic", "anthropic")
    default_url = "https://api.anthropic.com"
    url_env = "ANTHROPIC_BASE_URL"
    key_envs = ("ANTHROPIC_API_KEY",)
    most_requests = 100_000
    most_bytes = 256_000_000
    """These two are the provider's limits on one batch."""

    def __init__(self, name: str, settings: Settings) -> None:
        if settings.seed is not None:
            raise InputError(f"anthropic/{name} takes no seed.")
        if settings.logprobs:
            raise InputError(f"anthropic/{name} gives no log-probabilities. Leave logprobs= out.")
        version = families.claude_version(name)
        self._takes_only_budgets = version is not None and version < _FIRST_WITH_LEVELS
        self._takes_only_levels = version is not None and version >= _FIRST_WITHOUT_BUDGETS
        super().__init__(name, settings)
        self._client: AsyncAnthropic | None = None
        if settings.thinking and self._takes_only_levels:
            self.notes.append(f"{name} takes no budget of thinking, so it runs at effort={self.effort}.")

    def nearest_effort(self) -> str | None:
        if self.settings.thinking and self._takes_only_levels and not self.settings.effort:
            return families.effort_for(self.settings.thinking)
        return super().nearest_effort()

    @property
    def thinking_budget(self) -> int:
        if self._takes_only_levels:
            return 0
        if self._takes_only_budgets and not self.settings.thinking and self.effort and self.effort != "none":
            return max(_LEAST_BUDGET, families.budget_for(self.effort))
        return super().thinking_budget

    @property
    def takes_temperature(self) -> bool:
        return not (self._takes_only_levels or self.thinks or self.thinking_budget)

    @property
    def client(self) -> "AsyncAnthropic":
        """The SDK's client, made on first use. Its own retries are off, since the caller retries."""
        if self._client is None:
            from anthropic import AsyncAnthropic

            self._client = AsyncAnthropic(
                api_key=self.key(),
                base_url=self.address.base.removesuffix("/v1"),
                default_query=self.address.query or None,
                timeout=self.timeout,
                max_retries=0,
            )
        return self._client

    async def complete(self, request: Request) -> Reply:
        body = self._body(request)
        if request.listener:
            return await self._stream(body, request.listener)
        is_streamed = body["max_tokens"] > STREAM_ABOVE
        if is_streamed:
            body["stream"] = True
        with self.translated():
            response = await self.client.post("/v1/messages", body=body, cast_to=bytes)
            return self._parse(msgspec.json.encode(whole_message(response)) if is_streamed else response)

    async def _stream(self, body: dict[str, Any], listener: Listener) -> Reply:
        """Return the reply, and pass its text on as it comes."""
        lines = []
        with relaying(listener) as relay, self.translated():
            create: Any = self.client.messages.with_streaming_response.create
            required = {name: body[name] for name in ("model", "max_tokens", "messages")}
            async with create(**required, stream=True, extra_body=body) as response:
                async for line in response.iter_lines():
                    lines.append(line.encode())
                    relay.send_text(event_in(lines[-1]).get("delta", {}).get("text"))
            return self._parse(msgspec.json.encode(whole_message(b"\n".join(lines))))

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        items = [{"custom_id": request_id, "params": self._body(request)} for request_id, request in requests.items()]
        with self.translated():
            response = await self.client.post("/v1/messages/batches", body={"requests": items}, cast_to=bytes)
            return str(msgspec.json.decode(response)["id"])

    async def find(self, tag: str, since: float, size: int, taken: Collection[str]) -> str | None:
        """Return the batch of this size that began nearest to our attempt, since these batches carry no tag."""
        seconds_apart: dict[str, float] = {}
        with self.translated():
            async for batch in self.client.messages.batches.list(limit=_PAGE_SIZE):
                seconds_later = batch.created_at.timestamp() - since
                if seconds_later < -CLOCK_SLACK:
                    break  # The newest come first, so the rest are older still.
                if batch.id in taken:
                    continue
                if sum(batch.request_counts.model_dump().values()) == size:
                    seconds_apart[batch.id] = abs(seconds_later)
        return min(seconds_apart, key=lambda batch_id: seconds_apart[batch_id], default=None)

    async def results(self, batch: str) -> Results | None:
        results: Results = {}
        with self.translated():
            job = await self.client.messages.batches.retrieve(batch)
            if job.processing_status != "ended":
                return None
            lines = await self.client.get(f"/v1/messages/batches/{batch}/results", cast_to=bytes)
            for item in map(read_json, filter(bytes.strip, lines.splitlines())):
                result = item["result"]
                if result["type"] == "succeeded":
                    results[item["custom_id"]] = outcome(partial(self._parse, msgspec.json.encode(result["message"])))
                elif result["type"] == "errored":
                    results[item["custom_id"]] = self.refusal(*_status_and_words(result["error"]["error"]), {})
        return results

    async def close(self) -> None:
        if self._client:
            await self._client.close()
        self._client = None

    def _body(self, request: Request) -> dict[str, Any]:
        """Return the JSON body of one request."""
        body = given(
            model=self.name,
            max_tokens=request.cap,
            system=request.system,
            messages=anthropic_chat.messages(request),
            tools=anthropic_chat.tools(request),
            tool_choice=anthropic_chat.tool_choice(request),
            stop_sequences=chat_parts.stop_sequences(request),
            thinking=self._thinking(request),
            output_config=self._output_config(request),
            **self.sampling(request),
        )
        return self.with_extra_body(body)

    def _thinking(self, request: Request) -> dict[str, Any] | None:
        """Return the `thinking` field: a fixed budget if there is one, or else what the effort implies."""
        budget = self.thinking_budget
        if budget:
            if budget >= (request.cap or 0):
                raise CallError("rejected", f"a cap of {request.cap} leaves nothing after {budget} tokens of thinking")
            return {"type": "enabled", "budget_tokens": budget}
        if self.effort is None:
            return None
        return {"type": "disabled" if self.effort == "none" else "adaptive"}

    def _output_config(self, request: Request) -> dict[str, Any] | None:
        """Return the `output_config` field, which holds the effort and the schema, or None if there is neither."""
        config: dict[str, Any] = {}
        if self.effort not in (None, "none") and not self._takes_only_budgets:
            config["effort"] = "low" if self.effort == "minimal" else self.effort  # the API has no lower level
        if request.wanted_schema and (schema := anthropic_chat.enforceable(request.wanted_schema)):
            config["format"] = {"type": "json_schema", "schema": schema}
        return config or None

    def _parse(self, body: bytes) -> Reply:
        """Return the reply in a message's JSON, without its thinking blocks."""
        message = self.decode(body, _Message)
        if message.error:
            raise self.error_in_reply(*_status_and_words(message.error))
        if message.stop_reason is None:
            raise CallError("lost", "the reply broke off before its end")
        reported = read_usage(message.usage, _Usage)
        blocks = message.content or []
        text = "".join(block.text or "" for block in blocks if block.type == "text")
        finish = _FINISH_FOR_STOP_REASON.get(message.stop_reason, "refused")
        calls = [tool_call(block.name, block.input, block.id) for block in blocks if block.type == "tool_use"]
        return Reply(text, finish, _standard_usage(reported), raw_usage=message.usage, tool_calls=calls or None)


def _status_and_words(error: dict[str, Any]) -> tuple[int, str]:
    """Return an error from a batch or a stream as a plain call would have had it."""
    return _STATUS_FOR_ERROR.get(str(error.get("type")), 500), str(error.get("message"))


def _standard_usage(reported: _Usage) -> Usage:
    """Return the tokens in our convention, where the input includes the cached tokens that Anthropic counts apart."""
    cache_read = reported.cache_read_input_tokens or 0
    cache_write = reported.cache_creation_input_tokens or 0
    input_tokens = reported.input_tokens
    if input_tokens is not None:
        input_tokens += cache_read + cache_write
    details = reported.output_tokens_details or _OutputDetails()
    return Usage(
        input=input_tokens,
        output=reported.output_tokens,
        cache_read=cache_read,
        cache_write=cache_write,
        reasoning=details.thinking_tokens,
    )
