"""The files that ship in the package. `example:tickets` names `tickets.jsonl`, which examples/README.md describes."""

from importlib.resources import files

from thinkroom.core.errors import InputError

EXAMPLE_PREFIX = "example:"
RECORDED_MODELS = {"example:tickets": "SmolLM2-1.7B", "example:sums": "SmolLM2-360M"}
"""The model whose replies each example holds."""
_SUFFIX = ".jsonl"


def example_bytes(address: str) -> bytes:
    """Return the content of the example that `example:NAME` names."""
    examples = {
        file.name.removesuffix(_SUFFIX): file for file in files(__name__).iterdir() if file.name.endswith(_SUFFIX)
    }
    name = address.removeprefix(EXAMPLE_PREFIX)
    if name not in examples:
        known = ", ".join(EXAMPLE_PREFIX + each for each in sorted(examples))
        raise InputError(f"There is no {address}. The examples are: {known}.")
    return examples[name].read_bytes()
