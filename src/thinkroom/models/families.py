"""What families of models take and refuse, by their names, as their makers documented it in December 2026.

A model that is not known here is sent just what the user set. If it refuses that, `refusals` names the cure.
"""

import re

from thinkroom.models.settings import EFFORTS

BUDGET_FOR_EFFORT = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24576}
"""Thinking tokens for each level, on models that take a budget and no level."""

_THINKS_BY_DEFAULT = re.compile(
    r"\b(o[134]\b|gpt-5(-mini|-nano|-20|$)|gpt-5\.[5-9]|gpt-[6-9]|gpt-5[.\d]*-(pro|codex)|gpt-oss"
    r"|claude-(fable|mythos|[a-z]+-[5-9]\b)|gemini-(2\.5|[3-9])|deepseek-(r1|reasoner|v[4-9])|grok-[4-9]|qwq|qwen3)"
    r"|[-:](thinking|reasoning)\b",
    re.I,
)
_NEVER_THINKS = re.compile(r"non-reasoning|qwen3.*(instruct|coder)|gemini-2\.5-flash-lite", re.I)

_LEVELS = {
    r"o[134]\b": "low medium high",
    r"gpt-5(-mini|-nano)?(-20.*)?$": "minimal low medium high",
    r"gpt-5\.6(?!.*-pro)|gpt-6-(luna|sol)|gpt-6\.1-terra": "none low medium high xhigh",
    r"gpt-6(\.\d)?-astra|gpt-6\.1-sol": "low medium high xhigh",
    r"gemini-2\.5-pro": "minimal low medium high",
    r"gemini-[12]\.": "none minimal low medium high",
    r"gemini-3-pro": "low high",
    r"gemini-3\.1-pro|gemini-3\.8-flash|gemini-4-(argon|carbon)": "low medium high",
    r"gemini-4-(neon|hydrogen)": "low medium high xhigh",
    r"(.*\.)?claude-(fable|mythos|(opus|sonnet)-5-[5-9]\b)": "low medium high xhigh max",
    r"(.*\.)?claude-[a-z]+-4-6": "none low medium high max",
}
"""The levels of effort that a family has, by the start of its names. The first that matches holds."""

_OPENAI_REASONER = re.compile(r"(^|/)(o\d|gpt-[5-9])", re.I)
_NO_LOG_PROBABILITIES = re.compile(r"claude-|gemini-(2\.5|3)|deepseek-reasoner", re.I)

_CLAUDE_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)\b)?")
"""The numbers in `claude-sonnet-4-5-20250929` and `claude-3-7-sonnet`."""


def thinks_by_default(name: str) -> bool:
    """Say whether a model reasons before it answers when it is given no setting."""
    return bool(_THINKS_BY_DEFAULT.search(name)) and not _NEVER_THINKS.search(name)


def refuses_log_probabilities(name: str, thinks: bool) -> bool:
    """Say whether a model is known to give no log-probabilities. OpenAI's give them only while they do not think."""
    if thinks and _OPENAI_REASONER.search(name):
        return True
    return bool(_NO_LOG_PROBABILITIES.search(name))


def nearest_effort(name: str, effort: str) -> str:
    """Return the level that the model has which is nearest to this one. Of two, it is the one that thinks more."""
    levels = next((levels.split() for start, levels in _LEVELS.items() if re.match(start, name)), EFFORTS)
    return min(reversed(levels), key=lambda level: abs(EFFORTS.index(level) - EFFORTS.index(effort)))


def budget_for(effort: str) -> int:
    """Return the thinking tokens that stand for a level."""
    return BUDGET_FOR_EFFORT.get(effort, BUDGET_FOR_EFFORT["high"])


def effort_for(budget: int) -> str:
    """Return the lowest level that stands for at least so many thinking tokens."""
    return next((effort for effort in ("low", "medium") if budget <= BUDGET_FOR_EFFORT[effort]), "high")


def claude_version(name: str) -> float | None:
    """Return 4.5 for `claude-sonnet-4-5`, or None for a name that is not Claude's."""
    if re.search("claude-(fable|mythos)", name):
        return 5.0
    found = _CLAUDE_VERSION.search(name)
    return float(f"{found[1]}.{found[2] or 0}") if found else None
