"""The embedded model: CTranslate2 on the CPU, with waiting calls run as one batch."""

import asyncio
import json
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from thinkroom.core.call import Reply, Request, Usage
from thinkroom.core.errors import InputError, missing_extra
from thinkroom.core.message import Message, calls_as_text
from thinkroom.models import local_convert
from thinkroom.models.base import CallError, Model
from thinkroom.models.local_stream import TokenStream
from thinkroom.models.log_probabilities import mean_of
from thinkroom.models.settings import Settings

TEMPERATURE = 0.7
"""The default. Samples must vary for a vote to gain anything, and small models lose the thread at 1."""
TOP_K = 40
"""Sampling is among this many likeliest tokens, as in llama.cpp by default."""
CAP = 256
"""The default cap. A CPU writes only tens of tokens a second."""
GATHER_SECONDS = 0.02
"""The wait that lets calls which are about to be made join the next batch."""
BATCH_TOKENS = 24_000
"""Prompt and output tokens in one batch, which bounds its memory."""
PLAIN_EXCHANGE = (
    "When is the shop open?",
    "The shop opens at nine in the morning and closes at five in the afternoon.",
)
LEAST_LOG_PROBABILITY = -6.0
"""For a mean token of that reply. Sound models give it above -2, and a guess among all tokens gets -11."""
TOOLS_PROMPT = 'To use a tool, reply with only {"name": …, "arguments": {…}} in JSON. The tools are: '


class _Call(NamedTuple):
    """A call that waits for its batch."""

    prompt: list[int]
    cap: int
    wants_score: bool
    reply: asyncio.Future[Reply]
    stream: TokenStream | None


class Local(Model):
    """A model from Hugging Face or a folder, run in this process."""

    provider = "local"
    concurrency = 32
    counts_exactly = True

    def __init__(self, name: str, settings: Settings) -> None:
        if not all(map(find_spec, ("ctranslate2", "huggingface_hub", "ml_dtypes", "safetensors", "tokenizers"))):
            raise missing_extra("The embedded model", "local")
        if settings.effort or settings.thinking or settings.extra_body or settings.seed is not None:
            raise InputError(f"local/{name} takes temperature, top_p and cap, but no other setting for its replies.")
        super().__init__(name, settings, str(Path(name).resolve()) if Path(name).is_dir() else "")
        self._waiting: list[_Call] = []
        self._worker: asyncio.Task[None] | None = None

    @property
    def default_cap(self) -> int:
        return self.settings.cap or CAP

    @property
    def gives_log_probabilities(self) -> bool:
        return self.settings.logprobs is not False

    def prepare(self) -> None:
        self._prompt([Message("user", "")])  # loads the chat template and the tokenizer

    def prepare_to_serve(self) -> None:
        self.prepare()
        _generator(self.name, *self._plain_exchange)  # or the first request would wait for the download

    def count(self, text: str) -> int:
        return len(self._encode(text))

    def count_prompt(self, messages: Sequence[Message]) -> int:
        return len(self._prompt(messages))

    async def complete(self, request: Request) -> Reply:
        if any(message.attachments for message in request.messages):
            raise CallError("rejected", "the embedded model reads text only, and the request has an image or a file")
        prompt = self._prompt(self._with_tools(request))
        cap = request.cap or self.default_cap
        context = self._config["max_position_embeddings"]
        if len(prompt) + cap > context:
            raise CallError("overflow", f"{len(prompt)} tokens and a cap of {cap} pass the context of {context}")
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        wants_score = request.wants_score if self.settings.logprobs is None else self.settings.logprobs
        stream = TokenStream(request.listener, self._tokenizer.decode) if request.listener else None
        self._waiting.append(_Call(prompt, cap, wants_score, reply, stream))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        result = await reply
        if stream and not stream.is_wanted:  # it was ended early, and is no sample
            raise CallError("lost", "the caller hung up")
        return result

    async def close(self) -> None:
        if self._worker:
            self._worker.cancel()
        self._worker, self._waiting = None, []

    async def _work(self) -> None:
        """Run the waiting calls in batches, on another thread, until none is left."""
        stop = threading.Event()
        try:
            while self._waiting:
                await asyncio.sleep(GATHER_SECONDS)
                longest = max(len(call.prompt) + call.cap for call in self._waiting)
                size = max(1, BATCH_TOKENS // longest)
                batch, self._waiting = self._waiting[:size], self._waiting[size:]
                results: list[Reply | Exception]
                try:
                    results = list(await asyncio.to_thread(self._generate, batch, stop))
                except Exception as error:  # handed to every caller, who would otherwise wait for ever
                    results = [error] * len(batch)
                for call, result in zip(batch, results, strict=True):
                    future = call.reply
                    if future.done():  # its caller was cancelled
                        continue
                    if isinstance(result, Exception):
                        future.set_exception(result)
                    else:
                        future.set_result(result)
        finally:
            stop.set()

    def _generate(self, batch: Sequence[_Call], stop: threading.Event) -> list[Reply]:
        """Return a reply to each call, within its own cap. Setting `stop` ends them all early."""
        prompts = [[self._words[token] for token in call.prompt] for call in batch]
        opening = _shared_opening(prompts)
        caps = [call.cap for call in batch]
        temperature = TEMPERATURE if self.settings.temperature is None else self.settings.temperature
        ends = local_convert.end_tokens(self._config)
        # The engine's own score for a reply would also count the part of a longer prompt that it decodes (see below).
        # A step's is the model's own, before the temperature, top-k and top-p, and None if no score is asked for.
        log_probabilities: list[list[float | None]] = [[] for _ in batch]

        def finished(step: Any) -> bool:
            written = log_probabilities[step.batch_id]
            written.append(step.log_prob)
            stream = batch[step.batch_id].stream
            if stream and step.token_id not in ends and not stream.add(step.token_id):
                return True
            return stop.is_set() or len(written) >= caps[step.batch_id]

        # CTranslate2 feeds the rest of a longer prompt through the decoding loop, where it counts as length.
        spread = max(map(len, prompts)) - min(map(len, prompts))
        results = _generator(self.name, *self._plain_exchange).generate_batch(
            [prompt[len(opening) :] for prompt in prompts],
            static_prompt=opening,  # the engine reads it once for the whole batch
            cache_static_prompt=False,  # its cache is never emptied
            max_length=max(caps) + spread,
            include_prompt_in_result=False,
            end_token=ends,
            return_end_token=True,
            sampling_topk=TOP_K if temperature else 1,
            sampling_temperature=temperature or 1,
            sampling_topp=self.settings.top_p or 1,
            return_scores=any(call.wants_score for call in batch),
            callback=finished,
        )
        replies = []
        for call, result, written in zip(batch, results, log_probabilities, strict=True):
            tokens = result.sequences_ids[0][: call.cap]
            ended = bool(tokens) and tokens[-1] in ends
            text = self._tokenizer.decode(tokens[:-1] if ended else tokens)
            usage = Usage(len(call.prompt), len(tokens))
            score = mean_of(written) if call.wants_score else None
            replies.append(Reply(text, "stop" if ended else "length", usage, score=score))
        return replies

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids)

    def _with_tools(self, request: Request) -> tuple[Message, ...]:
        """Return the messages with the tools described in the system message, as the engine takes none."""
        tools = request.field("tools")
        if not tools or request.field("tool_choice") == "none":
            return request.messages
        described = TOOLS_PROMPT + json.dumps([tool.get("function", tool) for tool in tools], ensure_ascii=False)
        return (Message("system", f"{request.system or ''}\n\n{described}".lstrip()), *request.dialogue)

    def _prompt(self, messages: Sequence[Message]) -> list[int]:
        chat = [{"role": message.role, "content": _text_of(message)} for message in messages]
        return self._encode(self._template.render(messages=chat, add_generation_prompt=True))

    @cached_property
    def _folder(self) -> Path:
        return local_convert.fetch(self.name, weights=False)

    @cached_property
    def _config(self) -> dict[str, Any]:
        return local_convert.read_config(self._folder, self.name)

    @cached_property
    def _words(self) -> list[str]:
        return local_convert.vocabulary(self._folder, self._config)

    @cached_property
    def _plain_exchange(self) -> list[tuple[str, ...]]:
        """The tokens of a prompt, and of a reply that any sound model finds likely."""
        question, reply = PLAIN_EXCHANGE
        texts = (self._prompt([Message("user", question)]), self._encode(reply))
        return [tuple(self._words[token] for token in text) for text in texts]

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self._folder / "tokenizer.json")).compile()

    @cached_property
    def _template(self) -> Any:
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        self._config  # noqa: B018  (an unsupported architecture is the more useful error)
        about = json.loads((self._folder / "tokenizer_config.json").read_text("utf-8"))
        file = self._folder / "chat_template.jinja"
        source = file.read_text("utf-8") if file.exists() else about.get("chat_template")
        if not isinstance(source, str):
            raise InputError(f"local/{self.name} has no chat template. Use an instruction-tuned model.")
        special = {key: value for key, value in about.items() if key.endswith("_token") and isinstance(value, str)}
        return ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(source, special)


def _shared_opening(prompts: Sequence[list[str]]) -> list[str]:
    """Return the tokens with which all prompts begin, such as a system prompt. Each keeps at least one of its own."""
    opening: list[str] = []
    for tokens in zip(*(prompt[:-1] for prompt in prompts), strict=False):
        if len(set(tokens)) > 1:
            break
        opening.append(tokens[0])
    return opening


def _text_of(message: Message) -> str:
    """Return a message's text, followed by its tool calls in the form that TOOLS_PROMPT asks for."""
    return message.content + (calls_as_text(message.tool_calls) if message.tool_calls else "")


@lru_cache(maxsize=2)
def _generator(name: str, prompt: tuple[str, ...], plain_reply: tuple[str, ...]) -> Any:
    """Return the model's engine, which is loaded once a process, however many plans and commands use it.

    Arithmetic in 8 bits is the fastest, but it ruins a model with a few huge activations, such as SmolLM2-1.7B. One
    that then finds a plain reply no likelier than noise gets 32 bits.
    """
    import ctranslate2

    path = str(local_convert.converted(name))
    generator = ctranslate2.Generator(path, compute_type="int8")
    (scored,) = generator.score_batch([[*prompt, *plain_reply]])
    if fmean(scored.log_probs[-len(plain_reply) :]) > LEAST_LOG_PROBABILITY:
        return generator
    del generator
    return ctranslate2.Generator(path, compute_type="float32")
