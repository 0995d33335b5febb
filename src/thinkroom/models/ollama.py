"""Ollama's native chat API, which unlike its OpenAI route can be told not to cut a prompt."""

import math
import os
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from thinkroom.core.call import Listener, Reply, Request, Usage
from thinkroom.core.errors import InputError
from thinkroom.core.message import Message, arguments_of, tool_call
from thinkroom.models import chat_parts
from thinkroom.models.base import CallError
from thinkroom.models.log_probabilities import score_of
from thinkroom.models.remote import SCORE_FIELDS, Remote, given, read_json
from thinkroom.models.settings import Settings
from thinkroom.models.streams import relaying

if TYPE_CHECKING:
    from ollama import AsyncClient

_DEFAULT_HOST = "127.0.0.1"
_DEFAULT_PORT = 11434
"""Where Ollama listens unless OLLAMA_HOST says otherwise."""
_CONTEXT_STEP = 4096
"""Contexts are multiples of this, so that prompts of slightly different lengths do not each reload the model."""
_NO_TOOL_CHOICE = "Ollama cannot be made to call a tool, so tool_choice was not sent."
_THINK_FOR_EFFORT: dict[str, bool | str] = {"none": False, "minimal": "low", "xhigh": "high", "max": "high"}
"""The nearest value of `think` for each effort that Ollama lacks. It takes low, medium and high as they are."""


# The parts of a response that are read, under the API's own names.


class _Function(Struct):
    name: str
    arguments: Any = None


class _ToolCall(Struct):
    function: _Function
    id: str | None = None


class _Message(Struct):
    content: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Chat(Struct):
    message: _Message
    done: bool = True
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None
    logprobs: Any = None
    """It is left unchecked, since a strange shape here is no reason to lose the reply."""


class Ollama(Remote):
    """A model on an Ollama server."""

    provider = "ollama"
    sdk = ("ollama", "ollama")
    concurrency = 4
    """This is lower than for hosted models, since one machine runs few requests at once and queues the rest."""

    def __init__(self, name: str, settings: Settings) -> None:
        if settings.thinking:
            raise InputError(f"ollama/{name} takes effort=, not thinking=.")
        self.default_url = _url_from_environment()
        super().__init__(name, settings)
        self._client: AsyncClient | None = None
        self._context = 0
        """The largest context that has been asked for. It never shrinks, since each change reloads the model."""

    @property
    def may_give_log_probabilities(self) -> bool:
        return True

    def user_sets_score_fields(self, request: Request) -> bool:
        """A request's own fields for this are not passed on, so they count only where they say no."""
        extra_body = self.settings.extra_body or {}
        return any(name in extra_body for name in SCORE_FIELDS) or request.field("logprobs") is False

    def has_more_room_than(self, stored: Reply, request: Request) -> bool:
        """Older releases left the context to the server's default, which may have ended a reply short of its cap."""
        filled = stored.usage.total
        if not stored.is_cut_early or filled is None or "num_ctx" in (stored.raw_usage or {}):
            return False
        return filled < self._context_needed(request)

    @property
    def client(self) -> "AsyncClient":
        """The SDK's client, made on first use. It sends a key only if `key_env` names one."""
        if self._client is None:
            from ollama import AsyncClient

            url = self.address.base.removesuffix("/v1")
            headers = {"authorization": f"Bearer {self.key()}"} if self.settings.key_env else None
            self._client = AsyncClient(url, timeout=self.timeout, headers=headers, params=self.address.query)
        return self._client

    async def complete(self, request: Request) -> Reply:
        return await self.send_for_score(request, self._complete)

    async def _complete(self, request: Request, with_score: bool) -> Reply:
        client: Any = self.client
        if request.field("tool_choice") not in (None, "auto", "none") and _NO_TOOL_CHOICE not in self.notes:
            self.notes.append(_NO_TOOL_CHOICE)
        body = self._body(request, with_score)
        if request.listener:
            chat = await self._stream(body, request.listener)
        else:
            with self.translated():
                # The SDK's chat() has no way to pass truncate and shift.
                response = await client._request_raw("POST", "/api/chat", json=body)
            chat = self.decode(response.content, _Chat)
        if not chat.done:  # it aborts a reply that only repeats itself so, or else with an error
            return Reply(chat.message.content or "", "length")
        calls = [
            tool_call(each.function.name, each.function.arguments, each.id) for each in chat.message.tool_calls or ()
        ]
        counts = given(prompt_eval_count=chat.prompt_eval_count, eval_count=chat.eval_count)
        return Reply(
            chat.message.content or "",
            "length" if chat.done_reason == "length" else "stop",
            Usage(input=chat.prompt_eval_count, output=chat.eval_count),
            raw_usage=counts | {"num_ctx": body["options"]["num_ctx"]},
            tool_calls=calls or None,
            score=score_of(chat.logprobs),
        )

    async def _stream(self, body: dict[str, Any], listener: Listener) -> _Chat:
        """Return the response that a stream adds up to, and pass its text on as it comes."""
        client: Any = self.client
        pieces = []
        with relaying(listener) as relay, self.translated():
            async with client._client.stream("POST", "/api/chat", json=body | {"stream": True}) as response:
                if response.is_error:
                    await response.aread()
                    response.raise_for_status()
                async for line in response.aiter_lines():
                    if error := read_json(line.encode()).get("error"):
                        raise self.error_in_reply(500, str(error))
                    pieces.append(self.decode(line.encode(), _Chat))
                    relay.send_text(pieces[-1].message.content)
            whole = pieces[-1]
        whole.message = _Message(
            content="".join(piece.message.content or "" for piece in pieces),
            tool_calls=[call for piece in pieces for call in piece.message.tool_calls or ()],
        )
        whole.logprobs = [token for piece in pieces for token in piece.logprobs or ()]
        return whole

    async def close(self) -> None:
        client: Any = self._client
        self._client = None
        if client:
            await client.close()

    def _body(self, request: Request, with_score: bool) -> dict[str, Any]:
        """Return the JSON body of one request."""
        self._context = max(self._context, self._context_needed(request))
        options = given(
            num_predict=request.cap,
            num_ctx=request.window or self._context,
            seed=self.settings.seed_for(request.sample),
            stop=chat_parts.stop_sequences(request),
            **self.sampling(request),
        )
        tool_names = chat_parts.tool_names(request)
        body = given(
            model=self.name,
            messages=[_turn(message, tool_names) for message in request.messages],
            tools=None if request.field("tool_choice") == "none" else request.field("tools"),
            stream=False,
            truncate=False,  # A prompt that is too long must fail, not lose its start.
            shift=False,  # Nor may the start be dropped when the reply fills the window.
            think=self._think(),
            format=request.wanted_schema or ("json" if request.wants_json else None),
            logprobs=True if with_score else None,
            options=options,
        )
        return self.with_extra_body(body)

    def _context_needed(self, request: Request) -> int:
        """Return the window, or else a context with room for the prompt and the whole cap."""
        needed = self.count_prompt(request.counted) + (request.cap or 0)
        return request.window or math.ceil(needed / _CONTEXT_STEP) * _CONTEXT_STEP

    def _think(self) -> bool | str | None:
        if self.effort is None:
            return None
        return _THINK_FOR_EFFORT.get(self.effort, self.effort)


def _turn(message: Message, tool_names: dict[str, str]) -> dict[str, Any]:
    """Return a message as Ollama takes it: with its images apart, and the arguments of its calls as objects."""
    images = [chat_parts.attachment(part, "Ollama") for part in message.parts if part["type"] != "text"]
    if not all(image.media_type for image in images):
        raise CallError("rejected", "Ollama takes no link to an image; put the image in a data: URL")
    calls = [{"name": call["function"]["name"], "arguments": arguments_of(call)} for call in message.tool_calls]
    return given(
        role="system" if message.role == "developer" else message.role,
        content=message.content,
        images=[image.data for image in images] or None,
        tool_calls=[{"function": call} for call in calls] or None,
        tool_name=tool_names.get(message.as_dict().get("tool_call_id", "")) if message.role == "tool" else None,
    )


def _url_from_environment() -> str:
    """Return the address in OLLAMA_HOST, which may leave out the scheme, or both the scheme and the port."""
    host = os.environ.get("OLLAMA_HOST") or _DEFAULT_HOST
    if "://" in host:
        return host
    if ":" in host:
        return f"http://{host}"
    return f"http://{host}:{_DEFAULT_PORT}"
