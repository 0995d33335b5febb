"""Reading `--schema`: a file of JSON Schema or, in Python, a dict or a class."""

import json
import os
from collections.abc import Mapping
from typing import Any

import msgspec

from thinkroom.core.errors import InputError
from thinkroom.grading.schema import Schema, problem_with
from thinkroom.questions.content import read_bytes
from thinkroom.questions.text import decode

LARGEST_SCHEMA = 1_000_000
"""In characters. Providers take far less, and a wrong file is refused before it is parsed."""


def read_schema(given: Any) -> Schema:
    """Return the schema, or raise InputError if it cannot be used."""
    is_file = isinstance(given, str | os.PathLike)
    name = os.fspath(given) if is_file else "The schema"
    schema = _unwrapped(_read_file(name) if is_file else _from_python(given))
    if not isinstance(schema, dict):
        raise InputError(f'{name} is no JSON Schema. Write an object such as {{"type": "object", "properties": …}}.')
    if problem := problem_with(schema):
        raise InputError(f"{name} is no JSON Schema that can be used: {problem}.")
    return _with_root_spelled_out(schema)


def _read_file(path: str) -> object:
    text = decode(path, read_bytes(path))
    if len(text) > LARGEST_SCHEMA:
        raise InputError(f"{path} is over the limit of {LARGEST_SCHEMA:,} characters for a schema.")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is nested too deeply, or has a number with too many digits.") from None


def _from_python(given: Any) -> object:
    try:
        if isinstance(given, Mapping):
            return json.loads(json.dumps(dict(given)))
        return given.model_json_schema() if hasattr(given, "model_json_schema") else msgspec.json.schema(given)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"The schema must be a file, a dict of JSON, or a Pydantic or msgspec class ({error})."
        ) from None


def _unwrapped(schema: object) -> object:
    """Return the schema within a whole `response_format`, which would else be a schema that allows anything."""
    if isinstance(schema, dict) and isinstance(schema.get("json_schema"), dict):
        schema = schema["json_schema"]
    if isinstance(schema, dict) and isinstance(schema.get("schema"), dict) and "type" not in schema:
        return schema["schema"]
    return schema


def _with_root_spelled_out(schema: Schema) -> Schema:
    """Put the definition that a schema only refers to in its place, as providers want an object at the root."""
    name = str(schema.get("$ref", "")).removeprefix("#/$defs/")
    if schema.keys() != {"$ref", "$defs"} or not isinstance(schema["$defs"].get(name), dict):
        return schema
    definitions = dict(schema["$defs"])
    root: Schema = definitions[name]
    if json.dumps(schema["$ref"]) not in json.dumps(definitions):  # nothing else refers to it
        del definitions[name]
    return root | {"$defs": definitions} if definitions else root
