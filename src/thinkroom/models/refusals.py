"""What an error response means. Bodies are matched first, since servers disagree on status codes."""

import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from thinkroom.core.call import Fault
from thinkroom.models.base import CallError, ScoreBlame

QUEUE_FULL = re.compile(r"token_limit_exceeded|enqueued tokens?", re.I)
"""A batch that would pass the quota of tokens that may wait in the provider's queue."""
_CAP_REACHED = re.compile(r"Could not finish the (message|tool call) because max_tokens|\bmax_tokens_exceeded\b")
_LOOP = re.compile(r"token repeat limit reached")
"""Ollama's abort of a reply that only repeats itself."""
_ONE_PROMPT_BLOCKED = re.compile(r"flagged|moderation|Request blocked|content_policy_violation", re.I)
_QUOTA = re.compile(
    r"insufficient_quota|credit balance|billing_(error|hard_limit|not_active)|PerDay|usage limits"
    r"|prepayment credits|Key limit exceeded|openrouter_(key_limit|guardrail_budget|workspace_budget)",
    re.I,
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|invalid_api_key", re.I)
_NO_MODEL = re.compile(r"model_not_found|model .{0,80}(does not exist|not found)|(unknown|invalid) model", re.I)
_OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|prompt is too long|input token count.{0,40}exceeds|request_too_large", re.I
)
_NOT_TAKEN = re.compile(
    r"unsupported|not support|unrecognized|unknown|deprecated|invalid(?![_ ](request|argument))|only be set"
    r"|cannot both|only works|not permitted|not allowed|must be|should be|out of range",
    re.I,
)
_LOG_PROBABILITIES = re.compile(r"log[-_ ]?prob|\bn_probs", re.I)
_CONTENT_FILTER = re.compile(r"content_filter", re.I)
_NO_PROVIDER_FOR_FIELDS = re.compile(r"handle the requested parameters", re.I)
"""OpenRouter's 404 where no provider takes every field of a request."""
_BLAME_FOR_STATUS: dict[int, ScoreBlame] = {
    400: "likely",
    403: "likely",
    422: "likely",
    500: "possible",  # Some servers fail to write a value such as NaN.
    501: "likely",
    502: "possible",
}
"""The statuses with which a server may turn down a request for log-probabilities without naming them."""
_THINKING = r"effort|think|\bbudget"
_NAMED_IN_ERROR = {
    "temperature": "temperature",
    "top_p": "top_?p",
    "seed": "seed",
    "effort": _THINKING,
    "thinking": _THINKING,
}
"""Each setting, with the words by which providers refuse it."""
_CURES = {
    "effort": "Give a level that it has, or leave effort= out",
    "thinking": "Give effort= in its place, or neither",
}


@dataclass(frozen=True)
class Refusal:
    """An error response."""

    status: int
    body: str
    headers: Mapping[str, str]
    said: str
    """Its status and words as they may be shown."""

    def meaning(self, address: str, key_name: str | None, settings: Collection[str]) -> CallError:
        """Return what is to be done about it. `settings` names those that the user gave the model."""
        status, body, said = self.status, self.body, self.said
        wait = _retry_after(self.headers, body)
        if _CAP_REACHED.search(body):
            return CallError("cap_reached", said)
        if _LOOP.search(body):
            return CallError("loop", said)
        if status == 403 and _ONE_PROMPT_BLOCKED.search(body):  # it quotes the prompt, which could match anything
            return CallError("rejected", f"the prompt was blocked ({said})")
        if QUEUE_FULL.search(body):
            return CallError("queue_full", said)
        if status == 402 and wait is not None:  # too much is in flight for the balance, which is not yet spent
            return CallError("rate_limit", said, wait)
        if status == 402 or (400 <= status < 500 and _QUOTA.search(body)):
            return CallError("fatal", f"the quota is spent ({said}). Add credit or wait for it to renew")
        if status in (401, 403) or _BAD_KEY.search(body):
            cure = f"Check {key_name}" if key_name else "Check the server's access rules"
            return CallError("fatal", f"the key was refused ({said}). {cure}")
        if status in (400, 422) and (setting := self._refused_setting(settings)):
            cure = _CURES.get(setting, f"Leave {setting}= out")
            return CallError("fatal", f"it refuses the setting {setting} ({said}). {cure}")
        if status == 400 and "does not support tools" in body:
            return CallError("fatal", f"it cannot call tools ({said}). Name a model that can")
        if status == 404 or (status == 400 and _NO_MODEL.search(body)):
            return CallError("fatal", f"{address} has no such model or route ({said}). Check the name and URL")
        if status == 429:
            return CallError("rate_limit", said, wait)
        if status == 413 or _OVERFLOW.search(body):
            cure = "set --window to the context's size, shorten the prompt, or raise the server's context"
            return CallError("overflow", f"the prompt and cap pass the context; {cure} ({said})")
        if status >= 500 or status in (408, 409):
            return CallError("lost" if status in (504, 524) else "server", said, wait)
        return CallError("rejected", said)

    def score_blame(self, fault: Fault) -> ScoreBlame:
        """Return how far it points to a request for log-probabilities, given the fault that it otherwise means."""
        if fault in ("cap_reached", "loop"):
            return "none"  # These are samples, which may have been billed.
        if _LOG_PROBABILITIES.search(self.body):
            return "named"
        if _NO_PROVIDER_FOR_FIELDS.search(self.body):
            return "likely"
        if fault == "fatal" and self.status != 403:
            return "none"  # Its cause is known, whereas any 403 is taken for a bad key.
        other_causes = (_ONE_PROMPT_BLOCKED, _CONTENT_FILTER, _QUOTA, _BAD_KEY, _NO_MODEL, _OVERFLOW)
        if any(cause.search(self.body) for cause in other_causes):
            return "none"
        return _BLAME_FOR_STATUS.get(self.status, "none")

    def _refused_setting(self, settings: Collection[str]) -> str | None:
        if not _NOT_TAKEN.search(self.body) or _OVERFLOW.search(self.body):
            return None
        named = (name for name, words in _NAMED_IN_ERROR.items() if re.search(words, self.body, re.I))
        return next((name for name in named if name in settings), None)


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """Return the seconds to wait, from Retry-After as a number or a date, or from Gemini's retryDelay."""
    number = r"\d{1,9}(?:\.\d+)?"
    if re.fullmatch(number, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(number, value := headers.get("retry-after", "")):
        return float(value)
    if delay := re.search(rf"retryDelay\W+({number})s", body):
        return float(delay[1])
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
