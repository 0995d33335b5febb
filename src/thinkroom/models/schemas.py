"""What providers ask of a JSON Schema before they enforce it."""

import copy
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]

_HOLD_SCHEMAS_BY_NAME = ("properties", "$defs", "definitions")
_HOLD_SCHEMAS = ("items", "prefixItems", "anyOf", "oneOf", "allOf")
_NOT_IN_STRICT_MODE = {"allOf", "oneOf", "not", "if", "dependentRequired", "dependentSchemas", "patternProperties"}


def is_strict(schema: Schema) -> bool:
    """Say whether OpenAI's strict mode takes the schema: it is an object, and every object requires just its keys."""
    for part in _parts(schema):
        if _NOT_IN_STRICT_MODE.intersection(part):
            return False
        requires_all = set(part.get("required", ())) == set(part.get("properties", ()))
        if _is_object(part) and not (requires_all and part.get("additionalProperties") is False):
            return False
    return schema.get("type") == "object"


def closed(schema: Schema) -> Schema:
    """Return the schema with no further keys allowed in the objects that list theirs. Its replies fit the original."""
    narrowed = copy.deepcopy(schema)
    for part in _parts(narrowed):
        if part.get("properties"):
            part.setdefault("additionalProperties", False)
    return narrowed


def has_free_keys(schema: Schema) -> bool:
    """Say whether some object may have keys that the schema does not list, even once it is `closed`."""
    return any(_is_object(part) and part.get("additionalProperties") is not False for part in _parts(closed(schema)))


def _is_object(schema: Schema) -> bool:
    types = schema.get("type")
    return "properties" in schema or "object" in (types if isinstance(types, list) else [types])


def _parts(schema: object) -> Iterator[Schema]:
    """Yield a schema and all that are within it."""
    if isinstance(schema, list):
        for each in schema:
            yield from _parts(each)
    elif isinstance(schema, dict):
        yield schema
        for keyword in _HOLD_SCHEMAS:
            yield from _parts(schema.get(keyword))
        for keyword in _HOLD_SCHEMAS_BY_NAME:
            yield from _parts(list(schema.get(keyword, {}).values()))
