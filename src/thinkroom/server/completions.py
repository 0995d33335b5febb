"""From replies to a chat completion in OpenAI's format."""

import secrets
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from thinkroom.core.call import Reply, Usage
from thinkroom.core.unknowns import total
from thinkroom.grading.json_values import container, value_key
from thinkroom.models.remote import read_json
from thinkroom.runtime.answers import Solution

Completion = dict[str, Any]
_FINISH_REASONS = {"length": "length", "refused": "content_filter"}


def new_id(prefix: str) -> str:
    """Return an id that no other reply has."""
    return prefix + secrets.token_hex(12)


def heading(model: str) -> dict[str, Any]:
    """Return the keys that a completion and each of its chunks begin with."""
    return {"id": new_id("chatcmpl-"), "object": "chat.completion", "created": int(time.time()), "model": model}


def passed_through(reply: Reply, model: str) -> Completion:
    """Return the completion as its provider sent it, or the nearest to that where it has another format."""
    original = read_json(reply.original) if reply.original else {"usage": usage_of([reply.usage])}
    _, *others = original.get("choices") or [None]
    choices = [choice_of(reply), *others]
    return heading(model) | original | {"choices": choices}


def choice_of(reply: Reply) -> dict[str, Any]:
    """Return a reply as a choice, whole, with whatever a client needs and the provider left out."""
    if reply.original:
        choice = dict(read_json(reply.original)["choices"][0])
    else:
        choice = {"message": {"content": reply.text or (None if reply.tool_calls else "")}}
    message: dict[str, Any] = {"role": "assistant", "content": None} | (choice.get("message") or {})
    if calls := message.get("tool_calls") or reply.tool_calls:
        message["tool_calls"] = [
            {"type": "function"} | call | {"id": call.get("id") or new_id("call_")} for call in calls
        ]
    ending = _FINISH_REASONS.get(reply.finish, "tool_calls" if calls else "stop")
    return choice | {"index": 0, "message": message, "finish_reason": choice.get("finish_reason") or ending}


def usage_of(usages: Sequence[Usage]) -> dict[str, Any] | None:
    """Return the sum of some calls' tokens, or None where that of any is unknown."""
    read = total(usage.input for usage in usages)
    written = total(usage.output for usage in usages)
    if read is None or written is None:
        return None
    summed: dict[str, Any] = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    summed["prompt_tokens_details"] = {
        "cached_tokens": sum(usage.cache_read for usage in usages),
        "cache_write_tokens": sum(usage.cache_write for usage in usages),
    }
    if any(usage.reasoning is not None for usage in usages):
        summed["completion_tokens_details"] = {"reasoning_tokens": sum(usage.reasoning or 0 for usage in usages)}
    return summed


def chosen_reply(solution: Solution) -> tuple[Reply, str | None] | None:
    """Return the reply to send and its answer, or None if no call said anything.

    Where the deciding calls gave no answer, it is the commonest answer of the earlier ones, or else the best that
    there is: a reply that ended by itself, one that was cut off, or a refusal.
    """
    winner = solution.votes.winner
    if winner and winner.turn:
        return winner.turn.forced or winner.turn.reply, winner.answer
    if winner:
        return _reply_with_object(solution, winner.answer), winner.answer

    answered = [turn for turn in solution.attempts if turn.answer is not None]
    if answered:
        votes = Counter(turn.answer for turn in answered)
        turn = max(answered, key=lambda turn: votes[turn.answer])
        return turn.forced or turn.reply, turn.answer

    replies = [turn.reply for turn in (*solution.votes.turns, *solution.attempts)]
    spoken = [reply for reply in replies if _says_something(reply)]
    refusals = [reply for reply in replies if reply.finish == "refused"]
    best = min(spoken, key=lambda reply: reply.finish != "stop", default=next(iter(refusals), None))
    return (best, None) if best else None


def _says_something(reply: Reply) -> bool:
    """Say whether a reply has any text, or something that we cannot read and its caller can."""
    if reply.said.strip():
        return True
    message = choice_of(reply)["message"]
    return any(message.get(key) for key in ("tool_calls", "function_call", "audio"))


def _reply_with_object(solution: Solution, merged: str) -> Reply:
    """Return a sample that gave the object which the fields voted for, or else that object as a reply of its own."""
    wanted = value_key(container(merged))
    for turn in solution.votes.turns:
        if turn.answer is not None and value_key(container(turn.answer)) == wanted:
            return turn.forced or turn.reply
    return Reply(merged)
