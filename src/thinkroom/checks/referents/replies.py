"""Structured replies: the schemas that ask for them, and a reader for models that cannot be held to one."""

import json
import re
from collections.abc import Mapping
from typing import Any

from thinkroom.core.call import Reply
from thinkroom.grading.reasoning import visible

_DECODER = json.JSONDecoder(strict=False)
"""It accepts raw line ends inside strings, which models often write."""

_MAX_BRACES = 50
"""How many opening braces are tried as the start of an object. It bounds the work on a reply that is full of them."""

_SCORE_IN_PROSE = re.compile(
    r"\bscore\b[\"'*` ]{0,4}(?:[:=]|is\b)[\s\"'*`]{0,8}((?:in)?correct)\b(?![\"'`]? (?:if|or)\b)", re.IGNORECASE
)
"""A score such as `**Score:** correct`, but not an echo of the prompt's `"score" is "correct" if the grader ...`."""


def object_schema(**properties: Mapping[str, object]) -> dict[str, Any]:
    """Return the JSON Schema of an object that has all of these properties and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


VERDICT_SCHEMA = object_schema(rationale={"type": "string"}, score={"type": "string", "enum": ["correct", "incorrect"]})


def json_objects(reply: Reply) -> list[dict[str, object]]:
    """Return the JSON objects in a finished reply, outside its hidden reasoning, with their keys in lower case."""
    text = _finished_text(reply)
    objects = []
    position = 0
    for _ in range(_MAX_BRACES):
        start = text.find("{", position)
        if start == -1:
            break
        try:
            decoded, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
        else:
            objects.append({key.lower(): value for key, value in decoded.items()})
    return objects


def read_verdict(reply: Reply) -> tuple[str | None, str]:
    """Return a judge's score and its rationale.

    The score is "correct" or "incorrect", or None if the reply gives neither or contradicts itself. A reply that has no
    score in JSON is searched as prose, and all of it is then the rationale.
    """
    verdicts = [found for found in json_objects(reply) if "score" in found]
    if verdicts:
        scores = {str(verdict["score"]).strip().lower() for verdict in verdicts}
        rationale = str(verdicts[-1].get("rationale", ""))
    else:
        rationale = _finished_text(reply)
        scores = {score.lower() for score in _SCORE_IN_PROSE.findall(rationale)}
    if scores in ({"correct"}, {"incorrect"}):
        return scores.pop(), rationale
    return None, rationale


def _finished_text(reply: Reply) -> str:
    """Return the text outside any hidden reasoning, or nothing for a reply that was cut off or failed."""
    return visible(reply.text) if reply.finish == "stop" else ""
