"""What the three checks that call a model share: opening and asking the models, exporting items, and the result."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeVar

from thinkroom.checks.options import CheckOptions
from thinkroom.core.call import Reply, Request
from thinkroom.core.errors import InputError
from thinkroom.core.message import Message
from thinkroom.core.result import Billed
from thinkroom.models import Model
from thinkroom.report.page import Page, unmeasured
from thinkroom.runtime import files
from thinkroom.runtime.declare import File
from thinkroom.runtime.naming import open_models
from thinkroom.runtime.scope import Scope

T = TypeVar("T")
R = TypeVar("R")


class CheckResult(Billed, kw_only=True):
    """What every check returns. With several models its figures are empty, and each model's are in `models`."""

    model: str | None = None
    exported: int | None = None
    """How many items `--export` wrote."""


@dataclass(frozen=True)
class ModelInScope:
    """A model as a check calls it: within one command's scope, and with one system prompt."""

    scope: Scope
    model: Model
    system: str | None = None

    @property
    def label(self) -> str:
        return self.model.label

    async def ask(self, prompt: str, schema: dict[str, Any] | None = None, sample: int = 0) -> Reply:
        """Return the reply to one prompt. Another `sample` number gets a new reply in place of a stored one."""
        system = [Message("system", self.system)] if self.system else []
        request = Request((*system, Message("user", prompt)), schema=schema, sample=sample)
        (reply,) = await self.scope.calls([(self.model, request)])
        return reply

    async def each(
        self, name: str, items: Sequence[T], work: Callable[[T], Awaitable[R]], of: tuple[int, int] | None = None
    ) -> list[R]:
        """Return the work's result for each item that the limit on spending allows, in order. See `Scope.stream`."""
        return await self.scope.each(name, items, work, [self.model], of)


def models_to_check(options: CheckOptions, input_file: File | None = None) -> list[Model]:
    """Return the models, of which there may be none if the items are only to be exported.

    It first makes sure that `--export` would overwrite neither the ledger nor `input_file`.
    """
    if options.export:
        files.check_target(Path(options.export), [options.ledger, input_file])
    models = open_models(options)
    if not models and not options.export:
        raise InputError("Name a model with -m, or write the items to a file with --export.")
    return models


def numbered_in_turn(sizes: Sequence[int], total: int) -> list[tuple[int, int]]:
    """Return `total` pairs of a size and a number: item 0 of each size, then item 1 of each, and so on.

    In this order, a run that is cut short has still tried all the sizes about equally.
    """
    endless = ((size, number) for number in count() for size in sizes)
    return list(islice(endless, total))


def export_items(path: File | None, rows: Iterable[object]) -> int | None:
    """Write the rows as they are made, and return how many there were. Without a path, return None and make none."""
    if not path:
        return None
    written = 0

    def counted_rows() -> Iterator[object]:
        nonlocal written
        for row in rows:
            written += 1
            yield row

    files.write_rows(path, counted_rows())
    return written


def nothing_checked(title: str, result: CheckResult) -> Page:
    """Return the page of a check that has no figures: an export alone, a dry run, or a run that stopped at once."""
    if result.exported is None or result.dry_run or result.stopped:
        return unmeasured(title, result)
    return Page(title, f"Wrote {result.exported:,} items.")
