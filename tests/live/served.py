"""A model on a live server, and prompts whose replies have a known shape."""

import asyncio
from dataclasses import dataclass

import thinkroom
from tests.support.data import read_rows
from thinkroom.core.call import Request
from thinkroom.core.message import Message
from thinkroom.models import open_model

STORY = "Write a long story about a dragon."
"""At temperature 0 its reply outlasts every cap in these tests."""
FACT = "What is the capital of France? Answer in one sentence."
"""At temperature 0 its reply is a sentence that names Paris."""
TOO_LONG = "word " * 700
"""It passes the context of either server."""


@dataclass(frozen=True)
class Served:
    name: str
    url: str | None

    def run(self, questions, strategy, settings="temperature=0", **options):
        """Run a strategy on rows, or on texts that are sent as they are."""
        rows = [{"question": each} if isinstance(each, str) else each for each in questions]
        if all(isinstance(each, str) for each in questions):
            options = {"prompt": "{question}", "grader": "whole"} | options
        return thinkroom.run(rows, f"{self.name},{settings}", strategy=strategy, base_url=self.url, **options)

    def reply(self, prompt, cap, settings="temperature=0", system=None, **request):
        """Return the model's own reply to one call, with no ledger or retry in between."""
        model = open_model(f"{self.name},{settings}", self.url)
        messages = (Message("user", prompt),)
        if system:
            messages = (Message("system", system), *messages)

        async def call():
            try:
                return await model.complete(Request(messages, cap=cap, **request))
            finally:
                await model.close()

        return asyncio.run(call())


class TokenCounter:
    """Counts with the model's own tokenizer, which shares no code with either server."""

    def __init__(self, folder):
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()

    def text(self, text):
        return len(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def prompt(self, question, system=None):
        turns = [("system", system), ("user", question)]
        chat = "".join(f"<|im_start|>{role}\n{content}<|im_end|>\n" for role, content in turns if content)
        return self.text(f"{chat}<|im_start|>assistant\n")

    def story_of(self, tokens):
        """Return a request for a story that makes a prompt of just under so many tokens."""
        opening, question = "Once upon a time there was a dragon. ", STORY
        while self.prompt(opening + question) <= tokens:
            question = opening + question
        return question


def stored_calls(ledger=".thinkroom/ledger.db"):
    """Return the calls in a ledger."""
    thinkroom.ledger(ledger, calls="calls.jsonl")
    return read_rows("calls.jsonl")


def warns(result, words):
    return any(words in warning for warning in result.warnings)
