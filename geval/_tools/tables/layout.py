"""Find the table among a file's rows: its header, its data, and what is neither."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from geval._tools.tables.dates import looks_like_date
from geval._tools.tables.messages import Notes, count, option, quote, tell_apart
from geval._tools.tables.missing import is_missing
from geval._tools.tables.numbers import looks_like_number, possible_values

_SAMPLE = 200  # rows
_ROUNDING = 0.01  # how far a total may be from the sum of the rounded numbers
_INVISIBLE = re.compile("[\0\x1a\ufeff]")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)


@dataclass
class Grid:
    """The rows that are not blank, with their line numbers. A workbook has no `separator`."""

    separator: str | None
    lines: list[int] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    blank_lines: set[int] = field(default_factory=set)
    #: For each line with a formula whose value was not saved, such a cell's name.
    uncalculated: dict[int, str] = field(default_factory=dict)

    def add(self, line: int, row: list[Any]) -> None:
        if row.count("") < len(row):
            self.lines.append(line)
            self.rows.append(row)
        else:
            self.blank_lines.add(line)


class Cells(NamedTuple):
    columns: dict[str, np.ndarray]
    lines: np.ndarray


def plain_text(text: str) -> str:
    """Make equal what looks equal: accents stored in two ways, spaces, and invisible marks."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).replace("\u00a0", " ")


def find_table(grid: Grid, notes: Notes, *, header_row: int | None) -> Cells:
    if not grid.rows:
        _check_calculated(grid, set())
        raise ValueError("The file is empty. It needs a row of column names, and data below it.")
    at = _find_header(grid) if header_row is None else _given_header(grid, header_row)
    header = grid.rows[at] if at >= 0 else [""] * max(map(len, grid.rows))
    if at > 0 and header_row is None:
        notes.warnings.append(
            f"The column names were taken from line {grid.lines[at]}, which leaves out "
            f"{count(at, 'line')} above, from {_show(grid.rows[0])}. "
            f"If that is wrong, pass {option('header_row')}."
        )
    body = dict(zip(grid.lines[at + 1 :], grid.rows[at + 1 :], strict=True))
    _drop_what_is_not_data(body, header, notes)
    _check_calculated(grid, set(grid.lines) - {*body, grid.lines[max(at, 0)]})
    if not body:
        raise ValueError(f"The table is empty: there are no rows below {_show(header)}.")
    if n_blank := sum(grid.lines[at + 1] < line < grid.lines[-1] for line in grid.blank_lines):
        notes.facts.append(f"Skipped among the data: {count(n_blank, 'blank line')}.")
    cells = np.array(_rectangle(body, len(header), notes), dtype=object)
    return Cells(_name_columns(header, cells, notes), np.array(list(body)))


def _check_calculated(grid: Grid, left_out: set[int]) -> None:
    if cells := [cell for line, cell in grid.uncalculated.items() if line not in left_out]:
        raise ValueError(
            f"The cell {cells[0]} holds a formula whose value was never calculated. Open the "
            f"workbook in a spreadsheet program, and save it again."
        )


def _filled(row: list[Any]) -> set[int]:
    return {position for position, cell in enumerate(row) if cell != ""}


def _show(row: list[Any]) -> str:
    return quote(" | ".join(str(cell) for cell in row if cell != ""))


def _is_value(cell: Any) -> bool:
    return not isinstance(cell, str) or looks_like_number(cell) or looks_like_date(cell)


def _value_columns(rows: list[list[Any]]) -> set[int]:
    """Return the positions at which most rows have a number or a date."""
    found = Counter(at for row in rows for at, cell in enumerate(row) if _is_value(cell))
    return {at for at, n_rows in found.items() if n_rows > len(rows) / 2}


def _given_header(grid: Grid, header_row: int) -> int:
    if header_row and header_row not in grid.lines:
        raise ValueError(
            f"Line {header_row} is blank or beyond the file, so it holds no column names. "
            f"Count {option('header_row')} from 1, or pass 0 if there are no names."
        )
    return grid.lines.index(header_row) if header_row else -1


def _find_header(grid: Grid) -> int:
    """Return the first row that spans the table. A title or a heading over names does not."""
    rows = grid.rows[:_SAMPLE]
    filled = [_filled(row) for row in rows]
    usage = Counter(at for positions in filled for at in positions)
    # The first column often lacks a name, since pandas and R save their row labels there.
    needed = {at for at, n_rows in usage.items() if n_rows > len(rows) / 2} - {min(usage)}
    widest = int(np.quantile([len(positions) for positions in filled], 0.9, method="higher"))
    spanning = (
        at
        for at, positions in enumerate(filled)
        if needed <= positions and (len(positions) > widest / 2 or min(usage) not in positions)
    )
    at = next(spanning, 0)
    values = _value_columns(rows[at + 1 :][-20:])
    while at + 2 < len(rows) and _is_preamble(grid, at, needed, values):
        at += 1
    if not _is_data(rows[at], values, is_first=at == 0):
        return at
    if at and len(filled[at - 1]) > 1 and not any(map(_is_value, rows[at - 1])):
        return at - 1  # a header with gaps
    raise ValueError(
        f"Line {grid.lines[at]} looks like data, not column names: {_show(rows[at])}. Give the "
        f"line of the names with {option('header_row')}, or 0 to number the columns."
    )


def _is_preamble(grid: Grid, at: int, needed: set[int], values: set[int]) -> bool:
    """Tell a comment, or lines such as `Date;2024-01-31`, from the header of a narrow table."""
    for later in range(at + 1, min(at + 10, len(grid.rows) - 1)):
        row = grid.rows[later]
        is_set_apart = grid.lines[later] - 1 in grid.blank_lines and row != grid.rows[at]
        is_comment = all(str(above[0]).startswith("#") for above in grid.rows[at:later])
        is_names = needed <= _filled(row) and not any(
            _is_value(c) or is_missing(c) for c in row if c != ""
        )
        if values and is_names and (is_set_apart or is_comment):
            return True
    return False


def _is_data(row: list[Any], values: set[int], *, is_first: bool) -> bool:
    cells = [str(row[at]) for at in sorted(values) if at < len(row) and row[at] != ""]
    if not any(map(_is_value, cells)) or not all(
        _is_value(cell) or is_missing(cell) for cell in cells
    ):
        return False
    # Years make good names, and so does counting from 0 or 1.
    if len(cells) > 1 and all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells):
        return False
    counting = ([str(start + n) for n in range(len(cells))] for start in (0, 1))
    return not (is_first and len(cells) > 2 and cells in counting)


def _drop_what_is_not_data(body: dict[int, list[Any]], header: list[Any], notes: Notes) -> None:
    def drop(line: int, what: str) -> None:
        notes.warnings.append(f"Line {line} was left out as {what}: {_show(body.pop(line))}.")

    if len(_filled(header)) < 2:
        return
    lines = list(body)
    if len(lines) > 2 and _is_units(body[lines[0]], [body[line] for line in lines[1:21]]):
        drop(lines.pop(0), "a row of units")
    for line in reversed(_footnotes(body, lines)):
        drop(line, "a note below the table")
        lines.pop()
    if len(lines) > 2:
        last = body[lines[-1]]
        at = min(_filled(last))
        is_label = sum(row[at : at + 1] == [last[at]] for row in body.values()) > 1
        has_words = any(not (_is_value(cell) or is_missing(cell)) for cell in last[at + 1 :])
        if _TOTAL.fullmatch(str(last[at])) and not (is_label or has_words):
            if _holds_sums(last, [body[line] for line in lines[:-1] if body[line] != header]):
                drop(lines[-1], "a row of totals")
            else:
                notes.warnings.append(
                    f"Line {lines[-1]} was kept as data, since its numbers are not the sums of "
                    f"those above: {_show(last)}. If it is a summary, delete it."
                )
    if copies := [line for line, row in body.items() if row == header]:
        for line in copies:
            del body[line]
        notes.warnings.append(
            f"Left out for repeating the column names: {count(len(copies), 'line')}, "
            f"from line {copies[0]}."
        )


def _holds_sums(last: list[Any], above: list[list[Any]]) -> bool:
    """Tell a row of totals from a row about something that is called Total."""
    stated = [at for at in _filled(last) if looks_like_number(str(last[at]))]
    for at in stated:
        cells = [str(row[at]) for row in [*above, last] if at < len(row)]
        for *values, total in possible_values(list(filter(looks_like_number, cells))):
            if total and math.isclose(sum(values), total, rel_tol=_ROUNDING):
                return True
    return not stated


def _is_units(row: list[Any], below: list[list[Any]]) -> bool:
    values = _value_columns(below)
    words = {at for at in _filled(row) if not is_missing(row[at])}
    if any(map(_is_value, row)) or not words & values:
        return False
    return words <= values and not any(
        str(row[at])[-1].isdigit() and " " in row[at] for at in words
    )


def _footnotes(body: dict[int, list[Any]], lines: list[int]) -> list[int]:
    """Return the last lines, if they hold one text each and are set apart or marked as notes."""
    start = len(lines)
    while start > 1 and len(_filled(body[lines[start - 1]])) == 1:
        start -= 1
    for at in range(start, len(lines)):
        row = body[lines[at]]
        text = row[min(_filled(row))]
        is_set_apart = lines[at] > lines[at - 1] + 1 and not _is_value(text)
        if is_set_apart or re.match(r"[#*] |```|(source|notes?):", str(text), re.IGNORECASE):
            return lines[at:]
    return []


def _rectangle(body: dict[int, list[Any]], width: int, notes: Notes) -> list[list[Any]]:
    short = []
    for line, row in body.items():
        if len(row) > width:
            if max(_filled(row)) >= width:
                advice = (
                    "So it is in every row. Add the names that the header lacks, which in a file "
                    "from R is the first. Or put"
                    if all(len(other) == len(row) for other in body.values())
                    else f"Name the right separator with {option('separator')}, or put"
                )
                raise ValueError(
                    f"Line {line} has {max(_filled(row)) + 1} cells, but the header has {width}: "
                    f"{_show(row)}. {advice} quotation marks around cells that hold the separator."
                )
            del row[width:]
        elif len(row) < width:
            short.append(line)
            row.extend([""] * (width - len(row)))
    if short:
        notes.warnings.append(
            f"Cells are lacking in {count(len(short), 'line')}, from line {short[0]}, "
            f"so the last columns count as missing there."
        )
    return list(body.values())


def _name_columns(header: list[Any], cells: np.ndarray, notes: Notes) -> dict[str, np.ndarray]:
    names = {
        at: " ".join(str(cell).split()) or f"column_{at + 1}"
        for at, cell in enumerate(header)
        if cell != "" or (cells[:, at] != "").any()
    }
    return {name: cells[:, at] for at, name in zip(names, tell_apart(names, notes), strict=True)}
