"""Plain lists of messages: OpenAI's, Anthropic's, and those with tool calls inside the text."""

import itertools
import re

from thinkroom.agents.readers.values import Json, count, encoded, text_of
from thinkroom.agents.record import Agent, Call
from thinkroom.agents.recorder import Recorder

FORMAT = "messages"
KEYS = ("messages", "traj", "trajectory", "history", "conversation")
_NAME = re.compile(r"[\"']name[\"']: ?[\"']([\w.-]+)")
_ERROR = re.compile(r"\s*Error\b")
_EXIT = re.compile(r"<returncode>(-?\d+)</returncode>")


def detect(value: object) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(message, dict) and "role" in message for message in value)
        and any(message["role"] == "assistant" for message in value)
    )


def read(messages: list[Json], id_: str) -> Agent:
    recorder, inline = Recorder(id_, FORMAT), itertools.count()
    for message in messages:
        content = message.get("content")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        text = text_of(content)
        if message["role"] == "assistant":
            recorder.turn(_call(message))
            said, *written = text.split("<tool_call>")
            recorder.say(said + text_of(message.get("reasoning_content")))
            for call in message.get("tool_calls") or ():
                function = call.get("function") or call
                recorder.tool(str(call.get("id")), str(function.get("name")), encoded(function.get("arguments")))
            for block in (block for block in blocks if block.get("type") == "tool_use"):
                recorder.tool(str(block.get("id")), str(block.get("name")), encoded(block.get("input")))
            for at, call in enumerate(written):
                recorder.tool(f"inline {at}", name[1] if (name := _NAME.search(call)) else "", encoded(call))
            inline = itertools.count()
        elif message["role"] in ("tool", "function"):
            _result(recorder, str(message.get("tool_call_id")), text, bool(_ERROR.match(text)))
        elif results := [block for block in blocks if block.get("type") == "tool_result"]:
            for block in results:
                _result(
                    recorder, str(block.get("tool_use_id")), text_of(block.get("content")), bool(block.get("is_error"))
                )
        elif recorder.agent.calls and text.lstrip().startswith("<tool_response>"):
            for response in text.split("<tool_response>")[1:]:
                _result(recorder, f"inline {next(inline)}", response.partition("</tool_response>")[0], None)
        elif exit_code := _EXIT.match(text):  # the command was a code block in the reply
            recorder.tool("shell", "shell", b"")
            _result(recorder, "shell", text, exit_code[1] != "0")
        elif message["role"] == "user":
            recorder.prompt(text)
    return recorder.finish()


def _result(recorder: Recorder, id_: str, text: str, error: bool | None) -> None:
    if handoff := recorder.result(id_, text, error):
        recorder.report(handoff, text)


def _call(message: Json) -> Call:
    """Usage is unknown unless the provider's own was saved with the message."""
    usage = message.get("usage") or ((message.get("extra") or {}).get("response") or {}).get("usage") or {}
    read = count(usage.get("prompt_tokens"), usage.get("input_tokens"))
    cached = sum(count(usage.get(f"cache_{kind}_input_tokens")) or 0 for kind in ("read", "creation"))
    written = count(usage.get("completion_tokens"), usage.get("output_tokens"))
    return Call(read if read is None or "prompt_tokens" in usage else read + cached, written)
