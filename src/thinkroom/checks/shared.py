"""What the checks share: the models to test, exporting items, and one result per model."""

import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from thinkroom.checks.options import CheckOptions
from thinkroom.core.call import Reply, Request
from thinkroom.core.errors import InputError
from thinkroom.core.result import Billed
from thinkroom.core.task import Prompt
from thinkroom.models import Model
from thinkroom.report.page import Page, unmeasured
from thinkroom.runtime import files
from thinkroom.runtime.naming import open_models
from thinkroom.runtime.scope import Scope

Export = str | os.PathLike[str] | None
C = TypeVar("C", bound="Checked")


class Checked(Billed, kw_only=True):
    """With several models, the figures are empty here and each model's result is in `models`."""

    model: str | None = None
    exported: int | None = None


def models_to_check(options: CheckOptions, export: Export, read: Export = None) -> list[Model]:
    if export:
        files.check_target(Path(export), [options.ledger, read])
    if not (models := open_models(options)) and not export:
        raise InputError("Name a model with -m, or write the items to a file with --export.")
    return models


def export_items(export: Export, rows: Iterable[object]) -> int | None:
    """Returns how many were written."""
    if not export:
        return None
    counter = itertools.count()
    files.write_rows(export, (row for row, _ in zip(rows, counter, strict=False)))
    return next(counter)


async def ask(scope: Scope, options: CheckOptions, model: Model, prompt: str, **request: Any) -> Reply:
    (reply,) = await scope.calls([(model, Request(Prompt(options.system).messages(prompt), **request))])
    return reply


def one_or_many(results: Sequence[C], several: C) -> C:
    return results[0] if len(results) == 1 else several


def nothing_checked(title: str, result: Checked) -> Page:
    if result.exported is None or result.dry_run or result.stopped:
        return unmeasured(title, result)
    return Page(title, f"Wrote {result.exported:,} items.")
