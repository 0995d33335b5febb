"""Structured replies: the schemas that ask for them, and a reader for models that cannot be held to one."""

import json
import re
from collections.abc import Mapping
from typing import Any

from thinkroom.core.call import Reply
from thinkroom.grading import visible

_DECODER = json.JSONDecoder(strict=False)
_SCORE = re.compile(r"\bscore\b[\"'*` ]{0,4}(?:[:=]|is\b)[\s\"'*`]{0,8}((?:in)?correct)\b(?![\"'`]? (?:if|or)\b)", re.I)
_MOST_OBJECTS = 50


def schema(**properties: Mapping[str, object]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


VERDICT = schema(rationale={"type": "string"}, score={"type": "string", "enum": ["correct", "incorrect"]})


def objects(reply: Reply) -> list[dict[str, object]]:
    """The JSON objects in a finished reply, outside its thinking, with keys in lower case."""
    text, found, at = _visible(reply), [], 0
    for _ in range(_MOST_OBJECTS):
        if (at := text.find("{", at)) < 0:
            break
        try:
            value, at = _DECODER.raw_decode(text, at)
            found.append({key.lower(): item for key, item in value.items()})
        except (ValueError, RecursionError):
            at += 1
    return found


def read_verdict(reply: Reply) -> tuple[str | None, str]:
    """The score, or None unless the reply gives exactly one; and the rationale."""
    if scored := [found for found in objects(reply) if "score" in found]:
        scores, rationale = {str(found["score"]).strip().lower() for found in scored}, scored[-1].get("rationale", "")
    else:
        scores, rationale = {score.lower() for score in _SCORE.findall(_visible(reply))}, _visible(reply)
    return scores.pop() if scores in ({"correct"}, {"incorrect"}) else None, str(rationale)


def _visible(reply: Reply) -> str:
    return visible(reply.text) if reply.finish == "stop" else ""
