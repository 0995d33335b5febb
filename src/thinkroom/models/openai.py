"""OpenAI, and any server that speaks its chat API (vLLM, llama.cpp and others)."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Final
from urllib.parse import urlsplit

import msgspec

from thinkroom.core.call import MOST_TOKENS, Listener, Reply, Request
from thinkroom.core.errors import InputError
from thinkroom.models import families, schemas
from thinkroom.models.base import CallError
from thinkroom.models.batching import CLOCK_SLACK, BatchFailed, Batching, Results, outcome
from thinkroom.models.openai_reply import reply_in
from thinkroom.models.remote import given, read_json
from thinkroom.models.settings import Settings

if TYPE_CHECKING:
    from openai import AsyncOpenAI

    from thinkroom.models.openai_direct import DirectCalls

_BATCH_ROUTE: Final = "/v1/chat/completions"
"""The route that the requests of a batch go to."""
_PAGE_SIZE = 100
"""How many batches are listed in one request. Ours is recent, so one page is nearly always enough."""

_REASONING_MODEL = re.compile(r"o\d|gpt-[5-9]")
"""The start of the name of one of OpenAI's reasoning models: `o3`, `gpt-6-luna`."""

_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")

_HOSTS_WITHOUT_SCORES = ("api.groq.com", "api.anthropic.com", "generativelanguage.googleapis.com")
"""Their routes in OpenAI's format refuse or ignore a request for log-probabilities."""

_SURELY_GIVES_SCORES = re.compile(r"(ft:)?(gpt-4o|gpt-4\.1)(-mini|-nano)?(-20[-\d]+)?(:|$)")
"""The name of a model of OpenAI's that is known to give log-probabilities: `gpt-4.1-mini`, `gpt-4o-2024-08-06`."""

_WANTS_NEW_CAP_FIELD = re.compile("unsupported.*max_completion_tokens", re.I)
"""A server's refusal of the old field: `Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead`."""


class OpenAI(Batching):
    """A model behind the Chat Completions API, called singly or through the Batch API."""

    provider = "openai"
    takes_bodies = True
    default_url = "https://api.openai.com/v1"
    url_env = "OPENAI_BASE_URL"
    key_envs = ("OPENAI_API_KEY",)
    most_requests = 50_000
    most_bytes = 200_000_000
    """These two are the provider's limits on one batch."""

    def __init__(self, name: str, settings: Settings) -> None:
        if settings.thinking:
            raise InputError(f"openai/{name} takes effort=, not thinking=.")
        super().__init__(name, settings)
        self._cap_field = settings.cap_field or self._likely_cap_field()
        self._client: AsyncOpenAI | None = None
        self._direct: DirectCalls | None = None
        address = self.address
        self._is_azure = address.host.endswith(_AZURE_HOSTS) or "api-version" in address.query
        if self._is_azure and not settings.key_env:
            self.key_names = ("AZURE_OPENAI_API_KEY", *self.key_envs)

    @property
    def batch_api(self) -> Batching | None:
        return None if self._is_azure else self  # its batches have routes and deployments of their own

    @property
    def takes_temperature(self) -> bool:
        return not (_REASONING_MODEL.match(self.name) and self.thinks)

    @property
    def may_give_log_probabilities(self) -> bool:
        routing = (self.settings.extra_body or {}).get("provider")
        if _routes_by_fields(routing) or self.address.host in _HOSTS_WITHOUT_SCORES:
            return False
        return not families.refuses_log_probabilities(self.name, self.thinks)

    def asks_for_score(self, request: Request) -> bool:
        if _routes_by_fields(request.field("provider")) and not self.settings.logprobs:
            return False
        return super().asks_for_score(request)

    def is_only_cut_by(self, cap: int) -> bool:
        """A gateway such as OpenRouter turns an effort into a budget of thinking that is a share of the cap."""
        if self.official or self._is_azure:
            return True
        asks_for_thinking = self.effort not in (None, "none") or "reasoning" in (self.settings.extra_body or {})
        return not asks_for_thinking and not (self.thinks and self.address.host.endswith("openrouter.ai"))

    def _likely_cap_field(self) -> str:
        """Return the field for the cap. OpenAI's reasoning models refuse the old one; some servers ignore the new."""
        if self.official or _REASONING_MODEL.match(self.name):
            return "max_completion_tokens"
        return "max_tokens"

    @property
    def client(self) -> "AsyncOpenAI":
        """The SDK's client, made on first use. Its own retries are off, since the caller retries."""
        if self._client is None:
            from openai import AsyncOpenAI

            self._client = AsyncOpenAI(
                api_key=self.key(),
                base_url=self._base_url(),
                default_query=self.address.query or None,
                default_headers=self._azure_headers(),
                timeout=self.timeout,
                max_retries=0,
            )
        return self._client

    def _base_url(self) -> str:
        """Return where the routes begin. Azure's console gives only a resource's address, which has none."""
        base = self.address.base
        if not self._is_azure or urlsplit(base).path:
            return base
        if "api-version" in self.address.query:
            return f"{base}/openai/deployments/{self.name}"
        return f"{base}/openai/v1"

    def prepare_to_serve(self) -> None:
        from thinkroom.models.openai_direct import DirectCalls

        self._direct = DirectCalls(self, self._base_url(), self._azure_headers())
        super().prepare_to_serve()

    def prepare(self) -> None:
        if not self._direct:
            super().prepare()

    def _azure_headers(self) -> dict[str, str]:
        return {"api-key": self.key()} if self._is_azure else {}

    async def complete(self, request: Request) -> Reply:
        return await self.send_for_score(request, self._complete)

    async def _complete(self, request: Request, with_score: bool) -> Reply:
        """Send the request. If the server asks for the cap's new field, switch to that for good and send it again."""
        body = self._body(request, with_score)
        try:
            return await self._send(body, request.listener)
        except CallError as error:
            wants_new_field = "max_tokens" in body and _WANTS_NEW_CAP_FIELD.search(str(error)) is not None
            if not wants_new_field:
                raise
        self._cap_field = "max_completion_tokens"
        return await self._send(self._body(request, with_score), request.listener)

    async def _send(self, body: dict[str, Any], listener: Listener | None) -> Reply:
        if self._direct:
            return await self._direct.send(body, listener)
        with self.translated():
            # The SDK's typed layer would triple the CPU per call, and accepts malformed bodies besides.
            response = await self.client.post("/chat/completions", body=body, cast_to=bytes)
            return reply_in(self, response)

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        lines = [
            {"custom_id": request_id, "method": "POST", "url": _BATCH_ROUTE, "body": self._batch_body(request)}
            for request_id, request in requests.items()
        ]
        with self.translated():
            content = msgspec.json.Encoder().encode_lines(lines)
            file = await self.client.files.create(file=(f"{tag}.jsonl", content), purpose="batch")
            batch = await self.client.batches.create(
                input_file_id=file.id, endpoint=_BATCH_ROUTE, completion_window="24h", metadata={"tag": tag}
            )
            return batch.id

    async def find(self, tag: str, since: float, size: int, taken: Collection[str]) -> str | None:
        with self.translated():
            async for batch in self.client.batches.list(limit=_PAGE_SIZE):
                if (batch.metadata or {}).get("tag") == tag:
                    return batch.id
                if batch.created_at < since - CLOCK_SLACK:
                    break  # The newest come first, so the rest are older still.
        return None

    async def results(self, batch: str) -> Results | None:
        results: Results = {}
        with self.translated():
            job = await self.client.batches.retrieve(batch)
            if job.status == "failed":
                raise BatchFailed(self.scrub(job.errors.to_json() if job.errors else "no cause was given"))
            if job.status not in ("completed", "expired", "cancelled"):
                return None
            for file_id in (job.output_file_id, job.error_file_id):
                if file_id:
                    file = await self.client.files.content(file_id)
                    results |= self._results_in_file(file.content)
        return results

    async def close(self) -> None:
        if self._direct:
            await self._direct.close()
        if self._client:
            await self._client.close()
        self._client = None

    def _results_in_file(self, content: bytes) -> Results:
        """Return the replies and errors in a batch's file of JSON lines."""
        results: Results = {}
        for line in map(read_json, filter(bytes.strip, content.splitlines())):
            response = line.get("response")
            if not response:
                continue  # The request expired or was cancelled.
            status = response["status_code"]
            body = msgspec.json.encode(response["body"])
            if status == 200:
                results[line["custom_id"]] = outcome(partial(reply_in, self, body))
            else:
                results[line["custom_id"]] = self._refusal_in_batch(status, body.decode())
        return results

    @property
    def _surely_gives_scores(self) -> bool:
        return self.official and bool(_SURELY_GIVES_SCORES.match(self.name))

    def _batch_body(self, request: Request) -> dict[str, Any]:
        """Return the body of a request in a batch. A refusal there can take a day, so nothing is asked on a guess."""
        is_plain = not request.field("tools") and not any(message.attachments for message in request.messages)
        is_safe = self._surely_gives_scores and is_plain
        may_ask = is_safe or bool(self.settings.logprobs)
        return self._body(request, may_ask and self.asks_for_score(request))

    def _refusal_in_batch(self, status: int, body: str) -> CallError:
        """Return the meaning of an error in a batch. A call that was refused its score goes out again without."""
        error = self.refusal(status, body, {})
        may_have_asked = self._surely_gives_scores and self.settings.logprobs is None
        if may_have_asked and error.score_blame == "named":
            self.acceptance.add_failure(error)
            return CallError("server", str(error))
        return error

    def _body(self, request: Request, with_score: bool) -> dict[str, Any]:
        """Return the JSON body of one request."""
        ours = given(
            model=self.name,
            messages=[message.as_dict() for message in request.messages],
            reasoning_effort=self.effort,
            seed=self.settings.seed_for(request.sample),
            response_format=self._response_format(request.schema),
            **self.sampling(request),
        )
        if with_score:
            ours |= self._score_fields()
        verbatim = request.verbatim or {}
        has_own_cap = verbatim.get("max_tokens") or verbatim.get("max_completion_tokens")
        if request.cap and request.cap < MOST_TOKENS and not has_own_cap:
            ours[self._cap_field] = request.cap
        if verbatim:
            return self.with_extra_body(verbatim | ours | {"messages": verbatim["messages"]})
        return self.with_extra_body((request.fields or {}) | ours)

    def _score_fields(self) -> dict[str, Any]:
        """Return the fields that ask for the least which still has the log-probability of each token written."""
        if self.official or self._is_azure:
            return {"logprobs": True}
        # Without a number, llama.cpp adds 20 alternatives to each token, and some other servers send nothing at all.
        return {"logprobs": True, "top_logprobs": 1}

    def _response_format(self, schema: schemas.Schema | None) -> dict[str, Any] | None:
        """Return the field for a schema. OpenAI enforces only a strict one, and refuses any other that is called so."""
        if schema is None:
            return None
        if self.official and schemas.is_strict(schemas.closed(schema)):
            schema = schemas.closed(schema)
        described = {"name": "reply", "strict": schemas.is_strict(schema), "schema": schema}
        return {"type": "json_schema", "json_schema": described}


def _routes_by_fields(routing: object) -> bool:
    """Say whether OpenRouter is told to pick a provider that takes every field. One more could change its pick."""
    return isinstance(routing, dict) and bool(routing.get("require_parameters"))
