"""Ollama's native chat API, which unlike its OpenAI route can be told not to cut a prompt."""

import os
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from thinkroom.core.call import Reply, Request, Usage
from thinkroom.core.errors import InputError
from thinkroom.models.base import CallError
from thinkroom.models.remote import Remote, given
from thinkroom.models.settings import Settings

if TYPE_CHECKING:
    from ollama import AsyncClient

_THINK: dict[str, bool | str] = {"none": False, "minimal": "low", "xhigh": "high", "max": "high"}


class _Message(Struct):
    content: str | None = None


class _Chat(Struct):
    message: _Message
    done: bool = True
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None


class Ollama(Remote):
    provider = "ollama"
    sdk = ("ollama", "ollama")
    concurrency = 4

    def __init__(self, name: str, settings: Settings) -> None:
        if settings.thinking:
            raise InputError(f"ollama/{name} takes effort=, not thinking=.")
        host = os.environ.get("OLLAMA_HOST") or "127.0.0.1"
        self.default_url = host if "://" in host else f"http://{host}" + ("" if ":" in host else ":11434")
        super().__init__(name, settings)
        self._client: AsyncClient | None = None

    async def complete(self, request: Request) -> Reply:
        from ollama import AsyncClient

        if self._client is None:
            headers = {"authorization": f"Bearer {self.key()}"} if self.settings.key_env else None
            self._client = AsyncClient(self.url.rstrip("/").removesuffix("/v1"), timeout=self.timeout, headers=headers)
        with self.translated():
            # The SDK's chat() has no way to pass truncate and shift.
            client: Any = self._client
            response = await client._request_raw("POST", "/api/chat", json=self._body(request))
        chat = self.decode(response.content, _Chat)
        if not chat.done:
            raise CallError("lost", "the reply stopped before it was done")
        return Reply(
            chat.message.content or "",
            "length" if chat.done_reason == "length" else "stop",
            Usage(chat.prompt_eval_count, chat.eval_count),
            raw_usage=given(prompt_eval_count=chat.prompt_eval_count, eval_count=chat.eval_count),
        )

    async def close(self) -> None:
        client: Any = self._client
        self._client = None
        if client:
            await client.close()

    def _body(self, request: Request) -> dict[str, Any]:
        effort = self.settings.effort
        options = given(
            num_predict=request.cap,
            num_ctx=request.window,
            temperature=self.settings.temperature,
            top_p=self.settings.top_p,
            seed=self.settings.seed_for(request.sample),
        )
        return given(
            model=self.name,
            messages=msgspec.to_builtins(request.messages),
            stream=False,
            truncate=False,
            shift=False,
            think=effort and _THINK.get(effort, effort),
            format=request.schema,
            options=options,
        )
