"""The release's flags, signatures, exported names and JSON keys."""

import dataclasses
import inspect
import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec
import typer
from thinkroom.workflows.options import Options

import thinkroom
from tests.release import scripted
from tests.release.freeze.commands import json_of, save
from tests.release.usage import call, command_line, examples, returned_objects, written_files
from tests.support.data import read_rows
from tests.support.server import Server
from thinkroom.api import Constants, Shared
from thinkroom.cli import app

_DEFAULT_IN_HELP = re.compile(r"\[default: (\d+)\]")
"""A default that the command works out itself and states in its help, as in `[default: 40]`."""
_BY_VALUE = re.compile(r"\bby\{\w+\}$|\bby_condition$|^formats$|^silent_calls$")
"""The paths of mappings whose keys are data, such as `by{length}`, whose keys are the lengths that were tried."""


def flags_of(command):
    flags = {}
    for option in command.params:
        if option.param_type_name != "option":
            continue
        long, *short = sorted(option.opts, key=len, reverse=True)
        stated = _DEFAULT_IN_HELP.search(option.help or "")
        default = str(option.default) if isinstance(option.default, Path) else option.default
        flags[long] = {
            "short": short[0] if short else None,
            "takes_value": not option.is_flag,
            "repeats": option.multiple,
            "default": int(stated[1]) if stated else default,
        }
    return flags


def commands_under(command, words=()):
    found = {" ".join(words): flags_of(command)}
    for name, subcommand in getattr(command, "commands", {}).items():
        found |= commands_under(subcommand, (*words, name))
    return found


def signature_of(function):
    """Return the parameters, with those of a TypedDict spelled out. A default of NaN is written as the text `nan`."""
    positional, keywords, defaults = [], [], {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            unpacked = _unpacked_defaults(name)
            keywords += unpacked
            defaults |= unpacked
            continue
        names = keywords if parameter.kind is parameter.KEYWORD_ONLY else positional
        names.append(name)
        if parameter.default is not parameter.empty:
            defaults[name] = parameter.default
    defaults = json.loads(json.dumps(defaults), parse_constant=str.lower)
    return {"positional": positional, "keywords": keywords, "defaults": defaults}


def _unpacked_defaults(name):
    if name == "shared":
        return {key: getattr(Options(), key) for key in Shared.__annotations__}
    return dict.fromkeys(Constants.__annotations__) | {"error_rate": 0.0, "damage": 1.0}


def signatures():
    found = {}
    for prefix, module in (("", thinkroom), ("theory.", thinkroom.theory), ("evidence.", thinkroom.evidence)):
        for name in module.__all__:
            exported = getattr(module, name)
            if not inspect.isclass(exported) or module is not thinkroom:  # users build no Plan and no error
                found[prefix + name] = signature_of(exported)
            if inspect.isclass(exported):
                for method in filter(_is_public, vars(exported)):
                    if inspect.isroutine(getattr(exported, method)):
                        found[f"{prefix}{name}.{method}"] = signature_of(getattr(exported, method))
    found["Plan.to_dict"] = signature_of(thinkroom.Plan.to_dict)
    for method in ("Plan.answer", "Plan.aanswer"):
        found[method]["defaults"]["ledger"] = None
    return found


def _is_public(name):
    return not name.startswith("_")


def attributes_of(value):
    fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    return sorted({*fields, *filter(_is_public, vars(type(value)))})


def key_paths(value, path=""):
    """Yield the path of every key in a result, written as `frozen.values_at` reads it."""
    if isinstance(value, msgspec.Struct):
        for name in value.__struct_fields__:
            inner = f"{path}.{name}".removeprefix(".")
            yield inner
            yield from key_paths(getattr(value, name), inner)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            inner = path + ("{*}" if _BY_VALUE.search(path) else f"{{{key}}}")
            yield inner
            yield from key_paths(item, inner)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from key_paths(item, f"{path}[]")


def declared_paths(kind, path=""):
    """Yield the paths that a result's type declares. The results under `models` repeat their parent's keys."""
    if isinstance(kind, msgspec.inspect.StructType) and path != "models[]":
        for field in kind.fields:
            inner = f"{path}.{field.name}".removeprefix(".")
            yield inner
            yield from declared_paths(field.type, inner)
    elif isinstance(kind, msgspec.inspect.UnionType):
        for member in kind.types:
            yield from declared_paths(member, path)
    elif isinstance(kind, msgspec.inspect.DictType):
        yield from declared_paths(kind.value_type, path + "{*}")
    elif isinstance(kind, msgspec.inspect.CollectionType):
        yield from declared_paths(kind.item_type, f"{path}[]")


def keys_of(function, results):
    """Return the key paths of the results, having checked that they leave out none that the type declares."""
    paths = {path for result in results for path in key_paths(result)}
    any_key = {re.sub(r"\{[^}]*\}", "{*}", path) for path in paths}
    if missed := set(declared_paths(msgspec.inspect.type_info(type(results[0])))) - any_key:
        sys.exit(f"No example of {function} gives {sorted(missed)}.")
    return sorted(path for path in paths if not path.startswith("answers"))  # those are the rows of run -o


def keys_and_columns(url):
    keys, columns = {}, {}
    for function, uses in examples(url).items():
        results = [call(function, keywords) for keywords in uses]
        if function == "plan":
            results += [thinkroom.Plan.load(path) for path in Path("plans").iterdir()]
        keys[function] = keys_of(function, results)
        for keywords in uses:
            for flag, file in written_files(function, keywords).items():
                json_of(*command_line(function, keywords), flag, file)
                paths = {path for row in read_rows(file) for path in key_paths(row)}
                columns.setdefault(function, {})[flag] = sorted(paths)
    return keys, columns


def write():
    save("inputs/audit.json", json_of("audit", "logs"))
    save("inputs/retention.json", call("check_retention", {"model": ["python:small"], "limit": 42}).to_dict())
    with Server() as server:
        server.script = scripted.serve
        keys, columns = keys_and_columns(server.url)
        server.shutdown()
    modules = (thinkroom, thinkroom.theory, thinkroom.evidence)
    surface = {
        "flags": commands_under(typer.main.get_command(app)),
        "exports": {module.__name__: module.__all__ for module in modules},
        "signatures": signatures(),
        "attributes": {name: attributes_of(value) for name, value in returned_objects().items()},
        "keys": keys,
        "columns": columns,
    }
    save("surface.json", surface)
