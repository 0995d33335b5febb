"""What a user does with a sheet of rows to label."""

import csv
from pathlib import Path


def without_golds(rows):
    return [{key: value for key, value in row.items() if key not in ("gold", "answer", "label")} for row in rows]


def read_sheet(path="ask.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_sheet(answer, rows=None, path="ask.csv", **dialect):
    """Type `answer(row)` into the first rows, and save the sheet."""
    sheet = read_sheet(path)
    for row in sheet[:rows]:
        row["answer"] = answer(row)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(sheet[0]), **dialect)
        writer.writeheader()
        writer.writerows(sheet)
    return path


def options_in(row):
    return [text for name, text in row.items() if name.startswith("option ") and text]
