"""Google's Gemini API."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from thinkroom.core.call import Finish, Reply, Request, Usage
from thinkroom.models.base import CallError
from thinkroom.models.batching import BatchFailed, Batching, Results, outcome
from thinkroom.models.remote import given
from thinkroom.models.settings import Settings

if TYPE_CHECKING:
    from google.genai import Client
    from google.genai.types import GenerateContentResponse

_BUDGETS = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24576, "xhigh": 24576, "max": 24576}
"""Thinking tokens for each effort, on the models before Gemini 3, which have no levels."""
_FINISH: dict[str, Finish] = {"STOP": "stop", "MAX_TOKENS": "length"}
_STATUS = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 16: 401}
"""From the codes of a batch's errors to HTTP's."""
_RUNNING = re.compile("UNSPECIFIED|QUEUED|PENDING|RUNNING|CANCELLING|PAUSED|UPDATING")


class Google(Batching):
    provider = "google"
    sdk = ("google.genai", "google")
    default_url = "https://generativelanguage.googleapis.com"
    url_env = "GOOGLE_GEMINI_BASE_URL"
    key_envs = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    most_requests = 50_000
    most_bytes = 20_000_000
    """The limit on requests that are sent inline."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._client: Client | None = None

    @property
    def client(self) -> "Client":
        if self._client is None:
            from google.genai import Client, types

            http = types.HttpOptions(
                base_url=re.sub(r"/v1(beta)?/?$", "", self.url),
                timeout=int(1000 * self.timeout),
                retry_options=types.HttpRetryOptions(attempts=1),
            )
            self._client = Client(api_key=self.key(), vertexai=False, http_options=http)
        return self._client

    async def complete(self, request: Request) -> Reply:
        asked = self._asked(request)
        asked["config"]["automatic_function_calling"] = {"disable": True}
        with self.translated():
            return _parse(await self.client.aio.models.generate_content(model=self.name, **asked))

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        source: Any = [{**self._asked(request), "metadata": {"key": name}} for name, request in requests.items()]
        with self.translated():
            batch = await self.client.aio.batches.create(model=self.name, src=source, config={"display_name": tag})
        if not batch.name:
            raise CallError("lost", "the batch came back with no name")
        return batch.name

    async def find(self, tag: str, since: float, size: int, taken: Collection[str]) -> str | None:
        with self.translated():
            async for batch in await self.client.aio.batches.list(config={"page_size": 100}):
                if batch.display_name == tag:
                    return batch.name
        return None

    async def results(self, batch: str) -> Results | None:
        with self.translated():
            job = await self.client.aio.batches.get(name=batch)
        state = job.state.value if job.state else "UNSPECIFIED"
        if _RUNNING.search(state):
            return None
        items = (job.dest and job.dest.inlined_responses) or []
        if not items and "FAILED" in state:
            raise BatchFailed(self.scrub(str(job.error)))
        results: Results = {}
        for item in items:
            name = (item.metadata or {}).get("key", "")
            if item.error:
                results[name] = self.refusal(_STATUS.get(item.error.code or 0, 500), item.error.message or "", {})
            elif item.response:
                results[name] = outcome(partial(_parse, item.response))
        return results

    async def close(self) -> None:
        if self._client:
            await self._client.aio.aclose()
        self._client = None

    def _asked(self, request: Request) -> dict[str, Any]:
        effort = self.settings.effort
        thinking: dict[str, int | str] | None = None
        if self.settings.thinking or effort == "none" or (effort and re.search(r"gemini-[12]\.", self.name)):
            thinking = {"thinking_budget": self.settings.thinking or _BUDGETS[effort or "none"]}
        elif effort:
            thinking = {"thinking_level": "XHIGH" if effort == "max" else effort.upper()}
        config = given(
            max_output_tokens=request.cap,
            system_instruction=request.system,
            thinking_config=thinking,
            temperature=self.settings.temperature,
            top_p=self.settings.top_p,
            seed=self.settings.seed_for(request.sample),
            response_mime_type=request.schema and "application/json",
            response_json_schema=request.schema,
        )
        roles = {"user": "user", "assistant": "model"}
        contents = [{"role": roles[m.role], "parts": [{"text": m.content}]} for m in request.dialogue]
        return {"contents": contents, "config": config}


def _parse(response: "GenerateContentResponse") -> Reply:
    if not response.candidates and not response.prompt_feedback:
        raise CallError("lost", "the response has no candidates")
    text, finish = "", "blocked"
    for candidate in (response.candidates or [])[:1]:
        parts = (candidate.content and candidate.content.parts) or []
        text = "".join(part.text or "" for part in parts if not part.thought)
        finish = candidate.finish_reason.value if candidate.finish_reason else ""
    usage, raw = Usage(), None
    if used := response.usage_metadata:
        prompt, shown, thoughts = used.prompt_token_count, used.candidates_token_count, used.thoughts_token_count
        output = None if text and shown is None else (shown or 0) + (thoughts or 0)  # theirs leaves the thoughts out
        usage = Usage(prompt, output, used.cached_content_token_count or 0, 0, thoughts)
        raw = used.model_dump(mode="json", by_alias=True, exclude_none=True)
    return Reply(text, _FINISH.get(finish, "refused"), usage, raw_usage=raw)
