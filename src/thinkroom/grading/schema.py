"""The JSON Schema that a reply must fit."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from thinkroom.core.call import schema_in
from thinkroom.core.question import Question

Schema = dict[str, Any]
_CACHED_SCHEMAS = 256
_MOST_REFERENCES = 20
"""A chain of `$ref` that is longer than this goes round in a circle."""


def problem_with(schema: Schema) -> str | None:
    """Return why a schema cannot be used, or None if it can."""
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for

    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
        for reference in _references(schema):
            if _target(reference, schema) is None:
                return f"its $ref {reference[:80]!r} is not a part of it, and no other schema is fetched"
    except SchemaError as error:
        return f"at {error.json_path}, {error.message[:200]}"
    except (RecursionError, TypeError, AttributeError):
        return "it is nested too deeply, or its $schema is no text"
    return None


def is_usable(schema: Schema) -> bool:
    """Say whether a schema can be used. The answer is cached, as a server is sent the same one again and again."""
    return _validator(json.dumps(schema)) is not None


def fits(value: object, schema: Schema | None) -> bool:
    """Say whether a value fits a schema. A request's own that cannot be used is left to its provider."""
    validator = _validator(json.dumps(schema)) if schema else None
    try:
        return validator is None or bool(validator.is_valid(value))
    except (RecursionError, OverflowError):
        return False


@lru_cache(_CACHED_SCHEMAS)
def _validator(text: str) -> Any:
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    schema = json.loads(text)
    if problem_with(schema):
        return None
    return validator_for(schema, Draft202012Validator)(schema, registry=Registry())  # an empty one fetches nothing


def schema_for(question: Question, given: Schema | None) -> Schema | None:
    """Return the schema that holds for a question: the task's, or else that of its own `response_format`."""
    return schema_in(question.chat.fields) if given is None and question.chat else given


def properties(schema: Schema, path: str = "") -> dict[str, Schema]:
    """Return the schemas of the fields of the object at a dotted path, by name."""
    found: dict[str, Schema] = {}
    for option in _options(part_at(schema, path), schema):
        found |= {name: part for name, part in option.get("properties", {}).items() if isinstance(part, dict)}
    return found


def part_at(schema: Schema, path: str) -> Schema:
    """Return the schema of the field at a dotted path, which is empty where nothing is said of it."""
    if not path:
        return schema
    parent, _, name = path.rpartition(".")
    return properties(schema, parent).get(name, {})


def labels_at(schema: Schema, path: str) -> list[str]:
    """Return the texts that the field at a dotted path may hold, if the schema lists them."""
    labels = []
    for option in _options(part_at(schema, path), schema):
        listed = option.get("enum", [option.get("const")])
        labels += [label for label in listed if isinstance(label, str)]
    return labels


def _options(part: object, root: Schema, depth: int = 0) -> Iterator[Schema]:
    """Yield a part of a schema, and those that it refers to or offers as alternatives."""
    if not isinstance(part, dict) or depth > _MOST_REFERENCES:
        return
    yield part
    if "$ref" in part:
        yield from _options(_target(part["$ref"], root), root, depth + 1)
    for keyword in ("anyOf", "oneOf", "allOf"):
        for option in part.get(keyword, ()):
            yield from _options(option, root, depth + 1)


def _references(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get("$ref"), str):
            yield value["$ref"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _references(item)


def _target(reference: str, root: Schema) -> object:
    """Return the part of the schema that a reference names, or None if it has no such part."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        return Registry().resolver_with_root(DRAFT202012.create_resource(root)).lookup(reference).contents
    except Unresolvable:
        return None
