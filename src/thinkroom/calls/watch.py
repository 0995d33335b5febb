"""Checks on what a server reports, for the ways in which it can silently spoil a measurement."""

from collections.abc import Callable

import msgspec

from thinkroom.core.call import Reply, Request
from thinkroom.models import Model

COPIED_PROMPTS = 3
SMALLEST_CUT = 128
"""No server has a context so small; a lower count is a server that does not count."""


class Watch:
    """One model's record within a command."""

    def __init__(self, model: Model, warn: Callable[[str], None]) -> None:
        self.model = model
        self.warn = warn
        self._excess = 0
        self._first: dict[int, tuple[int, str]] = {}
        self._copied: set[int] = set()
        self._varies = False

    def prompt_tokens(self, request: Request) -> int:
        """The prompt's size: exact, or an estimate raised by the most that the server has counted above one."""
        return self.model.count_prompt(request.messages) + self._excess

    def most_prompt_tokens(self, request: Request) -> int:
        """A bound on the prompt's size: no tokenizer makes more than a token of a byte."""
        counted = self.prompt_tokens(request)
        if self.model.counts_exactly:
            return counted
        texts = [message.content for message in request.messages]
        return counted + sum(len(text.encode(errors="replace")) - self.model.count(text) for text in texts)

    def learn(self, request: Request, counted: int) -> None:
        self._excess += max(0, counted - self.prompt_tokens(request))

    def check(self, request: Request, reply: Reply, window: int | None) -> Reply:
        label, read, wrote = self.model.label, reply.usage.input, reply.usage.output
        if wrote is not None and reply.cap is not None and wrote > reply.cap + 1:
            self.warn(
                f"{label} wrote more than its cap, so caps, windows and forecasts for them do not hold there. "
                "For an OpenAI-compatible server, try the setting cap_field=max_completion_tokens or max_tokens."
            )
        self._note_copy(request, reply)
        if read is None or self.model.counts_exactly:
            return reply
        self.learn(request, read)
        if window and read + (reply.cap or 0) > window:
            self.warn(f"{label} counted more prompt tokens than estimated, so a call could pass --window.")
        if SMALLEST_CUT <= read < 0.9 * sum(_fewest_tokens(message.content) for message in request.messages):
            self.warn(f"{label} silently cut some prompts; those calls count as failed. Raise the server's context.")
            return msgspec.structs.replace(reply, finish="cut_input")
        return reply

    def conclude(self) -> None:
        if not self._varies and len(self._copied) >= COPIED_PROMPTS:
            self.warn(
                f"{self.model.label} gave identical samples whenever a prompt was repeated, so votes add nothing. "
                "Raise its temperature, and turn off any cache or fixed seed on the server."
            )

    def _note_copy(self, request: Request, reply: Reply) -> None:
        prompt = hash(request.messages)
        if self._varies or reply.finish != "stop" or (prompt not in self._first and len(self._first) > 200):
            return
        sample, text = self._first.setdefault(prompt, (request.sample, reply.text))
        if sample != request.sample:
            self._varies = text != reply.text
            self._copied.add(prompt)


def _fewest_tokens(text: str) -> int:
    """A token per word, or per three characters of a script that has no spaces."""
    return max(len(text.split()), (len(text) - len(text.encode("ascii", "ignore"))) // 3)
