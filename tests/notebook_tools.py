"""Read the numbers and tables that a chapter shows, in a new run or as it was stored."""

import re
from pathlib import Path

import nbformat
import pandas as pd
from bs4 import BeautifulSoup

from geval._tools.book.execution import execute, tidy

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
NUMBER = re.compile(r"(?<![\w.])[-+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?%?")


def read_notebook(name):
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)


def run_chapter(name, **parameters):
    """Execute a chapter with these parameters, and return what it shows."""
    return Shown(tidy(execute(NOTEBOOKS / f"{name}.ipynb", parameters)).cells)


def stored_chapter(name):
    """Return what a chapter shows in the book. nbval holds that to the current code."""
    return Shown(read_notebook(name).cells)


class Shown:
    """The outputs of a chapter's cells. A label or heading must pick out exactly one thing."""

    def __init__(self, cells):
        self.cells = cells
        self.outputs = [output for cell in cells for output in cell.get("outputs", [])]
        self.text = "\n".join(
            o.get("text") or o.get("data", {}).get("text/plain", "") for o in self.outputs
        )

    def cell(self, label):
        """Narrow down to the cell that shows `label`, for labels that several cells print."""
        cells = [Shown([cell]) for cell in self.cells]
        return _only([cell for cell in cells if label in cell.text], f"cells show {label!r}")

    def section(self, title):
        """Narrow down to the cells between the heading that starts with `title` and the next."""
        texts = [cell.source if cell.cell_type == "markdown" else "" for cell in self.cells]
        starts = [i for i, text in enumerate(texts) if f"\n## {title}" in f"\n{text}"]
        start = _only(starts, f"headings start with {title!r}") + 1
        ends = (i for i in range(start, len(texts)) if "\n## " in f"\n{texts[i]}")
        return Shown(self.cells[start : next(ends, None)])

    def each(self, label):
        """Return the numbers after `label`, as one list for each line that shows it."""
        lines = [line for line in self.text.splitlines() if label in line]
        found = [numbers_in(line.partition(label)[2]) for line in lines]
        if not found or not all(found):
            raise LookupError(f"{label!r} must be followed by numbers, but its lines are {lines}.")
        return found

    def numbers(self, label):
        """Return the numbers between `label` and the end of its line. 12% is read as 0.12."""
        return _only(self.each(label), f"lines show {label!r}")

    def number(self, label):
        """Return the first number after `label`."""
        return self.numbers(label)[0]

    def table(self, *headings):
        """Return the table that has all these headings, of its rows or of its columns.

        Headings stay text. An entry that is one number becomes a float, and an empty one NaN.
        """
        pages = (o.get("data", {}).get("text/html", "") for o in self.outputs)
        tables = [t for page in pages for t in BeautifulSoup(page, "html.parser")("table")]
        found = [t for t in tables if set(headings) <= {th.text.strip() for th in t("th")}]
        return _as_frame(_only(found, f"tables have the headings {headings}"))


def numbers_in(text):
    """Return the numbers in a text, such as the entry "9.8 ± 0.5" of a table."""
    found = (number.replace(",", "") for number in NUMBER.findall(text.replace("\u2212", "-")))
    return [float(n[:-1]) / 100 if n.endswith("%") else float(n) for n in found]


def _only(found, what):
    if len(found) != 1:
        raise LookupError(f"{len(found)} {what}, but exactly one must.")
    return found[0]


def _as_frame(table):
    head, body = _grid(table.thead), _grid(table.tbody)
    depth = len(table.tbody.tr("th"))
    # pandas gives the names of the index a line of their own, with no headings of columns.
    levels = [line[depth:] for line in head if any(line[depth:])]
    return pd.DataFrame(
        [[_entry(text) for text in line[depth:]] for line in body],
        index=_labels([line[:depth] for line in body]) if depth else None,
        columns=_labels(list(zip(*levels, strict=True))),
    )


def _grid(part):
    """Return the texts line by line, with a merged cell repeated in each place that it covers."""
    lines = [{} for _ in part("tr")]
    for top, tr in enumerate(part("tr")):
        for cell in tr(["th", "td"]):
            left = min(set(range(len(lines[top]) + 1)) - set(lines[top]))
            places = range(left, left + int(cell.get("colspan", 1)))
            for line in lines[top : top + int(cell.get("rowspan", 1))]:
                line.update(dict.fromkeys(places, cell.text.strip()))
    return [[line[place] for place in sorted(line)] for line in lines]


def _labels(keys):
    return pd.MultiIndex.from_tuples(keys) if len(keys[0]) > 1 else [key[0] for key in keys]


def _entry(text):
    if text in ("", "NaN"):
        return float("nan")
    return numbers_in(text)[0] if NUMBER.fullmatch(text.replace("\u2212", "-")) else text
