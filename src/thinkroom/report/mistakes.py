"""The tables of labels and fields, which the pages of several features have."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from thinkroom.core.mistakes import Confusion
from thinkroom.core.words import number, percent
from thinkroom.report.page import Table

SHOWN_ROWS = 12
"""The terminal shows so many of the weakest labels or fields. The HTML page has them all."""
SHOWN_CONFUSIONS = 5
_ABOUT_LABELS = (
    "A label's recall is the share of the answers that gave it, where it was the right one. The weakest comes first."
)
_ABOUT_FIELDS = "Each field of the JSON answer is graded alone here. The weakest comes first."


class HasBreakdown(Protocol):
    """A result with the keys of a `Breakdown`."""

    labels: dict[str, float]
    label_counts: dict[str, int]
    confusions: list[Confusion]
    fields: dict[str, float]


def breakdown_tables(by_name: Mapping[str, HasBreakdown]) -> list[Table]:
    """Return the recall of each label, the commonest confusions and the accuracy of each field, the weakest first.

    Several results get a column each, under their names.
    """
    labels = _shares("label", "recall", {name: each.labels for name, each in by_name.items()})
    labels = replace(labels, heading="Accuracy on each label", caption=_ABOUT_LABELS)
    if len(by_name) == 1:
        (only,) = by_name.values()
        rows = [[*row, number(only.label_counts[row[0]])] for row in labels.rows]
        labels = replace(labels, header=[*labels.header, "out of"], rows=rows)
    fields = _shares("field", "accuracy", {name: each.fields for name, each in by_name.items()})
    fields = replace(fields, heading="Accuracy on each field", caption=_ABOUT_FIELDS)
    return [*_with_long_ones_folded(labels), _confusions(by_name), *_with_long_ones_folded(fields)]


def _shares(what: str, measure: str, by_name: Mapping[str, Mapping[str, float]]) -> Table:
    keys = list(dict.fromkeys(key for shares in by_name.values() for key in shares))
    keys.sort(key=lambda key: min(shares.get(key, 1.0) for shares in by_name.values()))
    rows = [[key, *(percent(shares.get(key)) for shares in by_name.values())] for key in keys]
    return Table([what, *(f"{measure} of {name}" if len(by_name) > 1 else measure for name in by_name)], rows)


def _with_long_ones_folded(table: Table) -> list[Table]:
    if len(table.rows) <= SHOWN_ROWS:
        return [table]
    what = table.header[0]
    title = f"The weakest {SHOWN_ROWS} of {len(table.rows):,} {what}s"
    weakest = replace(table, rows=table.rows[:SHOWN_ROWS], title=title, heading="")
    return [weakest, replace(table, heading=f"All {what}s", detail=True)]


def _confusions(by_name: Mapping[str, HasBreakdown]) -> Table:
    several = len(by_name) > 1
    found = [(name, confusion) for name, each in by_name.items() for confusion in each.confusions]
    found.sort(key=lambda pair: -pair[1].count)
    rows = []
    for name, confusion in found[:SHOWN_CONFUSIONS]:
        cells = [confusion.gold, confusion.answer or "(no label)", number(confusion.count)]
        rows.append([name, *cells] if several else cells)
    header = ["right label", "label given", "times"]
    return Table(["given by", *header] if several else header, rows, "Commonest confusions", 3 if several else 2)
