"""A model server on loopback. Tests script what it says; each provider's wire format is a dialect."""

import json
import re
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BAD_BYTE = "<bad byte>"
"""In a response, this goes out as a byte that is not UTF-8."""


@dataclass
class Say:
    text: str | None = "Answer: 1"
    output: int = 10
    input: int = 20
    cut: bool = False
    calls: tuple = ()
    """Tool calls, each a name and its arguments."""
    logprobs: tuple = ()
    """The log-probability of each token. They are sent only to a request that asks for them."""


@dataclass
class Raw:
    """A response as it goes on the wire. With no status, the connection is dropped."""

    status: int | None
    body: object = ""
    headers: dict = field(default_factory=dict)
    drips: int = 0
    """The spaces that are sent before the body, twenty a second."""
    pieces: Iterable[str] | None = None
    """A body that is sent bit by bit, as each is yielded."""


@dataclass
class Asked:
    path: str
    body: dict
    headers: dict
    prompt: str
    cap: int | None
    repeat: int
    """How many times this prompt was asked before."""

    @property
    def wants_logprobs(self):
        return bool(self.body.get("logprobs") or self.body.get("generationConfig", {}).get("responseLogprobs"))


def token_list(say):
    return [{"token": "a", "logprob": value, "bytes": [97], "top_logprobs": []} for value in say.logprobs]


def openai_request(body):
    return body["messages"][-1].get("content"), body.get("max_tokens") or body.get("max_completion_tokens")


def openai_reply(say):
    choice = {"message": {"role": "assistant", "content": say.text}, "finish_reason": "length" if say.cut else "stop"}
    if say.calls:
        functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in say.calls]
        choice["message"]["tool_calls"] = [{"id": "c", "type": "function", "function": each} for each in functions]
        choice["finish_reason"] = "tool_calls"
    choice["logprobs"] = {"content": token_list(say)} if say.logprobs else None
    return {"choices": [choice], "usage": {"prompt_tokens": say.input, "completion_tokens": say.output}}


def anthropic_reply(say):
    return {
        **{"id": "msg_1", "type": "message", "role": "assistant", "model": "m"},
        "content": [
            {"type": "thinking", "thinking": "Answer: 999", "signature": ""},
            {"type": "text", "text": say.text or ""},
            *({"type": "tool_use", "id": "c", "name": name, "input": arguments} for name, arguments in say.calls),
        ],
        "stop_reason": "max_tokens" if say.cut else "tool_use" if say.calls else "end_turn",
        "usage": {"input_tokens": say.input, "output_tokens": say.output},
    }


def anthropic_stream(say, ending=True):
    """Return the events of a streamed reply. With no `ending`, it breaks off after the text."""
    start = anthropic_reply(say) | {"content": [], "stop_reason": None}
    start["usage"] = {"input_tokens": say.input, "output_tokens": 1}
    events = [
        {"type": "message_start", "message": start},
        {"type": "ping"},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": say.text}},
    ]
    for index, (name, arguments) in enumerate(say.calls, 1):
        block = {"type": "tool_use", "id": "c", "name": name, "input": {}}
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        for piece in json.dumps(arguments):
            delta = {"type": "input_json_delta", "partial_json": piece}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
    if ending is True:
        usage = {"output_tokens": say.output, "input_tokens": None}
        events += [
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]
    elif ending:
        events.append(ending)
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Raw(200, body, {"content-type": "text/event-stream"})


def google_request(body):
    return body["contents"][-1]["parts"][0].get("text"), body["generationConfig"].get("maxOutputTokens")


def google_reply(say):
    content = {"role": "model", "parts": [{"text": "Answer: 999", "thought": True}, {"text": say.text}]}
    content["parts"] += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in say.calls]
    candidate = {"content": content, "finishReason": "MAX_TOKENS" if say.cut else "STOP"}
    if say.logprobs:
        candidate["logprobsResult"] = {"chosenCandidates": [{"logProbability": value} for value in say.logprobs]}
    return {
        "candidates": [candidate],
        "usageMetadata": {"promptTokenCount": say.input, "candidatesTokenCount": say.output},
    }


def ollama_request(body):
    return body["messages"][-1]["content"], body["options"].get("num_predict")


def ollama_reply(say):
    counts = {"prompt_eval_count": say.input, "eval_count": say.output}
    message = {"role": "assistant", "content": say.text}
    message["tool_calls"] = [{"function": {"name": name, "arguments": arguments}} for name, arguments in say.calls]
    scores = {"logprobs": token_list(say)} if say.logprobs else {}
    return {"message": message, "done": True, "done_reason": "length" if say.cut else "stop", **counts, **scores}


DIALECTS = {
    "/chat/completions$": (openai_request, openai_reply),
    "/v1/messages$": (openai_request, anthropic_reply),
    "/v1beta/models/.*:generateContent$": (google_request, google_reply),
    "/api/chat$": (ollama_request, ollama_reply),
}


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = lambda asked: Say()
        self.honours_cap = True
        self.routes = {}
        self.asked = []
        self.billed = 0
        self.connections = 0
        self.flying = self.most_flying = 0
        self.lock = threading.RLock()
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Killed clients leave broken connections behind."""

    def complete(self, path, body, headers):
        route = path.partition("?")[0]
        read, write = next(dialect for pattern, dialect in DIALECTS.items() if re.search(pattern, route))
        prompt, cap = read(body)
        with self.lock:
            asked = Asked(path, body, headers, prompt, cap, sum(a.prompt == prompt for a in self.asked))
            self.asked.append(asked)
            self.flying += 1
            self.most_flying = max(self.most_flying, self.flying)
        said = self.script(asked)
        with self.lock:
            self.flying -= 1
            if isinstance(said, Raw):
                return said
            said = Say(said) if isinstance(said, str) else said
            if not asked.wants_logprobs:
                said = replace(said, logprobs=())
            if self.honours_cap and cap and said.output > cap:
                said = Say(
                    said.text[: len(said.text) * cap // said.output],
                    cap,
                    said.input,
                    cut=True,
                    logprobs=said.logprobs[:cap],
                )
            self.billed += said.input + said.output
        return Raw(200, write(said))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        with self.server.lock:
            self.server.connections += 1

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {key.lower(): value for key, value in self.headers.items()}
        if "x-goog-api-key" in headers:  # either version of Gemini's API, apart from OpenAI's routes of the same name
            self.path = self.path.replace("/v1/", "/v1beta/")
        path = self.path.partition("?")[0]
        for pattern, route in self.server.routes.items():
            if found := re.fullmatch(pattern, f"{self.command} {path}"):
                return self.reply(route(data, headers, *found.groups()))
        if not any(re.search(pattern, path) for pattern in DIALECTS):
            return self.reply(Raw(404, {"error": {"message": "no such route"}}))
        return self.reply(self.server.complete(self.path, json.loads(data), headers))

    do_GET = do_POST

    def reply(self, raw):
        if raw.status is None:
            self.close_connection = True
            return
        if raw.pieces is not None:
            self.stream(raw)
            return
        text = raw.body if isinstance(raw.body, str) else json.dumps(raw.body)
        data = text.encode().replace(BAD_BYTE.encode(), b"\xe9")
        headers = {"content-type": "application/json", "content-length": raw.drips + len(data), **raw.headers}
        with suppress(OSError):
            self.send_response(raw.status)
            for key, value in headers.items():
                self.send_header(key, str(value))
            self.end_headers()
            for _ in range(raw.drips):
                self.wfile.write(b" ")
                time.sleep(0.05)
            self.wfile.write(data)

    def stream(self, raw):
        self.close_connection = True
        self.send_response(raw.status)
        for key, value in {"content-type": "text/event-stream", "connection": "close", **raw.headers}.items():
            self.send_header(key, value)
        self.end_headers()
        with suppress(OSError):
            for piece in raw.pieces:
                self.wfile.write(piece.encode())

    def log_message(self, *_):
        pass
