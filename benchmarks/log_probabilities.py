"""Live: how well a reply's log-probability tells right from wrong, and how much asking for it slows a model.

It runs the embedded model, and also a server in OpenAI's format if `--base-url` names one.
"""

import argparse
import asyncio
import json
import re
import time
from dataclasses import dataclass
from importlib.resources import files

import banks
import numpy as np

from thinkroom.core.call import Request
from thinkroom.core.message import Message
from thinkroom.models import open_model

CAP = 8
RESAMPLES = 2000
CALLS_AT_ONCE = 4
TIMED_CAP = 16
TIMED_ROUNDS = 6
QUEUE_PROMPT = "Name the queue for each ticket: billing, delivery, returns, account, technical or product."
TICKET_EXAMPLES = [("Ticket: I forgot my password.", "account"), ("Ticket: Where is my parcel?", "delivery")]
CHOICE_EXAMPLE = ("Options: oil, sand, water, ink, glue\nWhat do cows drink?", "water")
"""Without examples, so small a model chats on and hardly ever gives an answer."""
QUEUE = re.compile(r"billing|delivery|returns|account|technical|product")


@dataclass
class Case:
    messages: tuple[Message, ...]
    gold: str
    pattern: re.Pattern
    """Its first match in a reply is the answer."""

    def is_right(self, reply):
        found = self.pattern.search(reply.text.lower())
        return bool(found) and found[0] == self.gold


def chat(system, examples, question):
    messages = [Message("system", system)]
    for asked, answer in examples:
        messages += [Message("user", asked), Message("assistant", answer)]
    return (*messages, Message("user", question))


def tickets(limit):
    lines = (files("thinkroom.questions.examples") / "tickets.jsonl").read_text().splitlines()
    cases = []
    for row in map(json.loads, lines[:limit]):
        messages = chat(QUEUE_PROMPT, TICKET_EXAMPLES, row["messages"][-1]["content"])
        cases.append(Case(messages, row["label"], QUEUE))
    return cases


def commonsense(limit):
    lines = (banks.DATA / "questions" / "commonsense_qa_validation.jsonl").read_text().splitlines()
    cases = []
    for row in map(json.loads, lines[:limit]):
        # The choices go by their words, since among letters so small a model does no better than chance.
        choices = [text.lower() for text in row["choices"]["text"]]
        gold = choices[row["choices"]["label"].index(row["answerKey"])]
        question = f"Options: {', '.join(choices)}\n{row['question']}"
        longest_first = sorted(choices, key=len, reverse=True)
        pattern = re.compile("|".join(map(re.escape, longest_first)))
        cases.append(Case(chat("Pick the best option.", [CHOICE_EXAMPLE], question), gold, pattern))
    return cases


async def ask(model, requests):
    replies = []
    for start in range(0, len(requests), CALLS_AT_ONCE):
        replies += await asyncio.gather(*map(model.complete, requests[start : start + CALLS_AT_ONCE]))
    return replies


def auc(scores, right):
    """Return the chance that a right reply scores above a wrong one, with a tie as half. It is NaN without both."""
    if right.all() or not right.any():
        return np.nan
    gaps = scores[right][:, None] - scores[~right]
    return (np.sign(gaps).mean() + 1) / 2


def describe(cases, replies):
    """Return the AUC of the mean, of the sum and their difference, with standard errors from resampled questions."""
    scored = [(case, reply) for case, reply in zip(cases, replies, strict=True) if reply.score is not None]
    if not scored:
        return "no reply had a score"
    right = np.array([case.is_right(reply) for case, reply in scored])
    means = np.array([reply.score for _, reply in scored])
    lengths = np.array([reply.usage.output for _, reply in scored])
    sums = means * lengths

    def figures(chosen):
        of_mean = auc(means[chosen], right[chosen])
        of_sum = auc(sums[chosen], right[chosen])
        return of_mean, of_sum, of_sum - of_mean

    resamples = np.random.default_rng(0).integers(len(scored), size=(RESAMPLES, len(scored)))
    errors = np.nanstd([figures(chosen) for chosen in resamples], axis=0)
    names = ("AUC of the mean", "of the sum", "sum less mean")
    rows = zip(names, figures(np.arange(len(scored))), errors, strict=True)
    shown = ", ".join(f"{name} {value:.2f} ± {error:.2f}" for name, value, error in rows)
    return f"{len(scored)} of {len(cases)} scored, {right.mean():.0%} right, {lengths.mean():.1f} tokens; {shown}"


async def slowdown(model):
    """Return the time for a token with a score over that without. The two take turns, so that drift cancels."""
    story = (Message("user", "Write a long story about a dragon."),)
    ratios = []
    for round_number in range(TIMED_ROUNDS):
        seconds = {}
        for wants_score in (True, False) if round_number % 2 else (False, True):
            started = time.perf_counter()
            replies = await ask(model, [Request(story, cap=TIMED_CAP, wants_score=wants_score)] * CALLS_AT_ONCE)
            seconds[wants_score] = (time.perf_counter() - started) / sum(reply.usage.output for reply in replies)
        ratios.append(seconds[True] / seconds[False])
    return banks.mean_and_error(ratios)


async def measure(model, limit):
    print(f"{model.label}, live, one sample of each question", flush=True)
    for name, cases in (("tickets", tickets(limit)), ("CommonsenseQA", commonsense(limit))):
        replies = await ask(model, [Request(case.messages, cap=CAP, wants_score=True) for case in cases])
        print(f"  {name}: {describe(cases, replies)}", flush=True)
    print(f"  time with a score over time without: {await slowdown(model)}", flush=True)
    await model.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--local", default="HuggingFaceTB/SmolLM2-360M-Instruct", help="the embedded model")
    parser.add_argument("--base-url", help="a server such as llama.cpp's, as in http://127.0.0.1:8080/v1")
    parser.add_argument("--served", default="served", help="the model's name on that server")
    parser.add_argument("--limit", type=int, default=100, help="the questions of each set")
    options = parser.parse_args()
    asyncio.run(measure(open_model(f"local/{options.local}"), options.limit))
    if options.base_url:
        asyncio.run(measure(open_model(f"openai/{options.served},temperature=0.7", options.base_url), options.limit))


if __name__ == "__main__":
    main()
