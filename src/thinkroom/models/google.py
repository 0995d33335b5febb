"""Google's Gemini API."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from thinkroom.core.call import Finish, Listener, Reply, Request, Usage
from thinkroom.core.message import tool_call
from thinkroom.models import chat_parts, families, google_chat
from thinkroom.models.base import CallError
from thinkroom.models.batching import BatchFailed, Batching, Results, outcome
from thinkroom.models.log_probabilities import mean_of
from thinkroom.models.remote import given
from thinkroom.models.settings import Settings
from thinkroom.models.streams import relaying

if TYPE_CHECKING:
    from google.genai import Client
    from google.genai.types import Candidate, GenerateContentResponse, GenerateContentResponseUsageMetadata

_PAGE_SIZE = 100
"""How many batches are listed in one request."""
_FINISH_FOR_REASON: dict[str, Finish] = {"STOP": "stop", "MAX_TOKENS": "length", "CONTINUATION": "length"}
"""Any other reason, such as SAFETY, counts as a refusal, unless it is one of the next."""
_PASSING_FAULTS = ("", "FINISH_REASON_UNSPECIFIED", "MALFORMED_RESPONSE")
"""The reasons for a reply's end that are the server's doing, and say nothing of the model."""
_STATUS_FOR_BATCH_ERROR = {
    3: 400,  # INVALID_ARGUMENT
    5: 404,  # NOT_FOUND
    7: 403,  # PERMISSION_DENIED
    8: 429,  # RESOURCE_EXHAUSTED
    9: 400,  # FAILED_PRECONDITION
    16: 401,  # UNAUTHENTICATED
}
"""The HTTP status for each gRPC code that an error in a batch has. Any other counts as a server error."""

_UNFINISHED_STATE = re.compile("UNSPECIFIED|QUEUED|PENDING|RUNNING|CANCELLING|PAUSED|UPDATING")
"""The state of a batch that may still change: `JOB_STATE_RUNNING`."""

_MODEL_WITHOUT_LEVELS = re.compile(r"gemini-[12]\.")
"""The name of a model that takes a thinking budget but no level: `gemini-2.5-flash`."""

_SCORES_UNASKED = re.compile(r"gemini-(1\.5|2\.0)")
"""The name of a model that sends its mean log-probability with every reply, so that no list of tokens is needed."""

_API_VERSION = re.compile(r"/v1(beta)?/?$")
"""The version at the end of a base URL, which the SDK adds itself: `/v1beta`."""


class Google(Batching):
    """A Gemini model, called singly or through the Batch API."""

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
        self._http: Any = None

    @property
    def thinking_budget(self) -> int:
        if self.effort and not self.settings.thinking and _MODEL_WITHOUT_LEVELS.search(self.name):
            return families.budget_for(self.effort)
        return super().thinking_budget

    @property
    def may_give_log_probabilities(self) -> bool:
        return not self.thinks and not families.refuses_log_probabilities(self.name, self.thinks)

    def asks_for_score(self, request: Request) -> bool:
        if _SCORES_UNASKED.search(self.name) and not self.settings.logprobs:
            return False
        return super().asks_for_score(request)

    def user_sets_score_fields(self, request: Request) -> bool:
        extra_body = self.settings.extra_body or {}
        config = extra_body.get("generationConfig") or extra_body.get("generation_config")
        if isinstance(config, dict) and any("logprobs" in name.lower() for name in config):
            return True
        return request.field("logprobs") is False

    @property
    def client(self) -> "Client":
        """The SDK's client, made on first use. Its own retries are off, since the caller retries."""
        if self._client is None:
            import httpx
            from google.genai import Client, types

            # Left to itself the SDK takes aiohttp if that is installed, and then sends a lost call again unseen.
            self._http = httpx.AsyncClient(params=self.address.query, follow_redirects=True, limits=httpx.Limits())
            http = types.HttpOptions(
                base_url=_API_VERSION.sub("", self.address.base),
                httpx_async_client=self._http,
                timeout=int(1000 * self.timeout),  # in milliseconds
                retry_options=types.HttpRetryOptions(attempts=1),
            )
            self._client = Client(api_key=self.key(), vertexai=False, http_options=http)
        return self._client

    async def complete(self, request: Request) -> Reply:
        return await self.send_for_score(request, self._complete)

    async def _complete(self, request: Request, with_score: bool) -> Reply:
        arguments = self._arguments(request, with_score)
        arguments["config"]["automatic_function_calling"] = {"disable": True}
        arguments["config"]["automatic_continuation"] = False  # each further request would be billed, past the cap
        if self.settings.extra_body:
            arguments["config"]["http_options"] = {"extra_body": self.settings.extra_body}
        if request.listener:
            return await self._stream(arguments, request.listener)
        with self.translated():
            response = await self.client.aio.models.generate_content(model=self.name, **arguments)
            return _parse(response)

    async def _stream(self, arguments: dict[str, Any], listener: Listener) -> Reply:
        """Return the reply, and pass its text on as it comes."""
        pieces = []
        with relaying(listener) as relay, self.translated():
            async for piece in await self.client.aio.models.generate_content_stream(model=self.name, **arguments):
                pieces.append(piece)
                relay.send_text(_text_of(piece.candidates[0]) if piece.candidates else None)
            return _parse(_joined(pieces))

    @property
    def batch_api(self) -> Batching | None:
        return None if self.settings.extra_body else self  # the SDK has no way to pass such fields in a batch

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        with_score = bool(self.settings.logprobs)  # No model is known to accept the field in a batch.
        items: Any = [
            {**self._arguments(request, with_score), "metadata": {"key": request_id}}
            for request_id, request in requests.items()
        ]
        with self.translated():
            batch = await self.client.aio.batches.create(model=self.name, src=items, config={"display_name": tag})
        if not batch.name:
            raise CallError("lost", "the batch came back with no name")
        return batch.name

    async def find(self, tag: str, since: float, size: int, taken: Collection[str]) -> str | None:
        with self.translated():
            async for batch in await self.client.aio.batches.list(config={"page_size": _PAGE_SIZE}):
                if batch.display_name == tag:
                    return batch.name
        return None

    async def results(self, batch: str) -> Results | None:
        with self.translated():
            job = await self.client.aio.batches.get(name=batch)
        state = job.state.value if job.state else "UNSPECIFIED"
        if _UNFINISHED_STATE.search(state):
            return None
        items = job.dest.inlined_responses if job.dest else None
        if not items and "FAILED" in state:
            raise BatchFailed(self.scrub(str(job.error)))
        results: Results = {}
        for item in items or []:
            request_id = (item.metadata or {}).get("key", "")
            if item.error:
                status = _STATUS_FOR_BATCH_ERROR.get(item.error.code or 0, 500)
                results[request_id] = self.refusal(status, item.error.message or "", {})
            elif item.response:
                results[request_id] = outcome(partial(_parse, item.response))
        return results

    async def close(self) -> None:
        if self._client:
            await self._client.aio.aclose()
            await self._http.aclose()
        self._client = None

    def _arguments(self, request: Request, with_score: bool) -> dict[str, Any]:
        """Return the `contents` and `config` of one request, as the SDK takes them."""
        config = given(
            max_output_tokens=request.cap,
            system_instruction=request.system,
            thinking_config=self._thinking_config(),
            seed=self.settings.seed_for(request.sample),
            tools=google_chat.tools(request),
            tool_config=google_chat.tool_config(request),
            stop_sequences=chat_parts.stop_sequences(request),
            response_mime_type="application/json" if request.wants_json else None,
            response_json_schema=request.wanted_schema or None,
            response_logprobs=True if with_score else None,
            **self.sampling(request),
        )
        return {"contents": google_chat.contents(request), "config": config}

    def _thinking_config(self) -> dict[str, int | str] | None:
        """Return a fixed budget if one is set, or else the level or budget that stands for the effort."""
        if self.thinking_budget or self.effort == "none":
            return {"thinking_budget": self.thinking_budget}
        if self.effort is None:
            return None
        return {"thinking_level": "XHIGH" if self.effort == "max" else self.effort.upper()}


def _joined(pieces: list["GenerateContentResponse"]) -> "GenerateContentResponse":
    """Return the response that the pieces of a stream add up to. The last ones tell how it ended and what it used."""
    from google.genai.types import Content

    if not pieces:
        raise CallError("lost", "the stream was empty")
    candidates = [piece.candidates[0] for piece in pieces if piece.candidates]
    parts = [part for each in candidates if each.content for part in each.content.parts or ()]
    whole = pieces[-1]
    whole.usage_metadata = next((piece.usage_metadata for piece in reversed(pieces) if piece.usage_metadata), None)
    if candidates:
        whole.candidates = [candidates[-1].model_copy(update={"content": Content(parts=parts)})]
    return whole


def _parse(response: "GenerateContentResponse") -> Reply:
    """Return the reply in a response. A prompt that was blocked gives an empty refusal."""
    calls = [tool_call(call.name or "", call.args, call.id) for call in response.function_calls or ()] or None
    if response.candidates:
        text = _text_of(response.candidates[0])
        finish = _finish_of(response.candidates[0])
        score = _score_of(response.candidates[0])
    elif response.prompt_feedback:
        text = ""
        finish = "refused"
        score = None
    else:
        raise CallError("lost", "the response has no candidates")
    reported = response.usage_metadata
    if reported is None:
        return Reply(text, finish, tool_calls=calls, score=score)
    raw_usage = reported.model_dump(mode="json", by_alias=True, exclude_none=True)
    usage = _standard_usage(reported, bool(text or calls))
    return Reply(text, finish, usage, raw_usage=raw_usage, tool_calls=calls, score=score)


def _score_of(candidate: "Candidate") -> float | None:
    """Return the mean over the candidate's tokens where they are listed, or else the mean that Gemini gives."""
    tokens = candidate.logprobs_result.chosen_candidates if candidate.logprobs_result else None
    score = mean_of(token.log_probability for token in tokens or ())
    return mean_of([candidate.avg_logprobs]) if score is None else score


def _text_of(candidate: "Candidate") -> str:
    """Return a candidate's text, without its thoughts."""
    if candidate.content is None or candidate.content.parts is None:
        return ""
    return "".join(part.text or "" for part in candidate.content.parts if not part.thought)


def _finish_of(candidate: "Candidate") -> Finish:
    reason = candidate.finish_reason.value if candidate.finish_reason else ""
    if reason in _PASSING_FAULTS:
        raise CallError("lost", f"the server gave up on the reply ({reason or 'it gave no reason'})")
    return _FINISH_FOR_REASON.get(reason, "refused")


def _standard_usage(reported: "GenerateContentResponseUsageMetadata", has_content: bool) -> Usage:
    """Return the tokens in our convention, where the output includes the thoughts that Gemini counts apart."""
    visible_tokens = reported.candidates_token_count
    thought_tokens = reported.thoughts_token_count
    # A missing count means zero where there is no content, and is unknown where there is some.
    is_unknown = visible_tokens is None and has_content
    return Usage(
        input=reported.prompt_token_count,
        output=None if is_unknown else (visible_tokens or 0) + (thought_tokens or 0),
        cache_read=reported.cached_content_token_count or 0,
        reasoning=thought_tokens,
    )
