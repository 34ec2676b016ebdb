"""From a workbook to the rows of its one sheet with a table."""

import io
import zipfile
from typing import Any, NamedTuple
from xml.etree import ElementTree

import pandas as pd

from geval._tools.tables.layout import Grid
from geval._tools.tables.limits import MOST_ROWS, check_bytes, check_shape
from geval._tools.tables.messages import Notes, count, find_column, option, quote
from geval._tools.tables.typed import as_cell, opening

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PEEKED_ROWS = 100


class _Markup(NamedTuple):
    """What pandas does not tell of a sheet."""

    #: Of each merged range: its first row, the row after its last, and its first column, from 0.
    merged: list[tuple[int, int, int]]
    #: For each line with a formula that was never calculated, such a cell's name.
    uncalculated: dict[int, str]


def read_excel(content: bytes, notes: Notes, *, sheet: str | None) -> Grid:
    if content.startswith(ZIP):
        with opening("Excel"), zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_bytes(unpacked)
    options = {"header": None, "dtype": object, "na_filter": False}
    with opening("Excel"):
        engine = {} if content.startswith(ZIP) else {"formatting_info": True}
        book = pd.ExcelFile(io.BytesIO(content), engine_kwargs=engine)
    with book:
        with opening("Excel"):
            starts = book.parse(None, nrows=_PEEKED_ROWS, **options)
        name = _choose_sheet(starts, sheet)
        with opening("Excel"):
            cells = book.parse(name, nrows=MOST_ROWS + 1, **options).to_numpy(copy=True)
        check_shape(*cells.shape)
        with opening("Excel"):
            markup = _read_markup(content, book, name)
    notes.facts.append(f"The file is an Excel workbook, and the sheet {quote(name)} was read.")
    others = [quote(other) for other, start in starts.items() if other != name and start.size]
    if others and sheet is None:
        notes.warnings.append(f"Sheets left out, as they hold no table: {', '.join(others)}.")
    tall = [(top, end, at) for top, end, at in markup.merged if end > top + 1]
    for top, end, at in tall:
        cells[top:end, at : at + 1] = cells[top : top + 1, at : at + 1]
    if tall:
        notes.facts.append(f"The value of {count(len(tall), 'merged cell')} counts for each row.")
    grid = Grid(separator=None, uncalculated=markup.uncalculated)
    for line, row in enumerate(cells.tolist(), start=1):
        grid.add(line, list(map(as_cell, row)))
    return grid


def _choose_sheet(starts: dict[str, pd.DataFrame], sheet: str | None) -> str:
    if sheet is not None:
        try:
            return find_column(sheet, starts)
        except ValueError:
            names = ", ".join(map(quote, starts))
            raise ValueError(f"There is no sheet {quote(sheet)}. Choose from {names}.") from None
    tables = [name for name, cells in starts.items() if (cells.ne("").sum(axis=1) > 1).sum() > 1]
    if len(tables) > 1:
        raise ValueError(
            f"The sheets {', '.join(map(quote, tables))} each hold a table. "
            f"Choose one with {option('sheet')}."
        )
    return tables[0] if tables else max(starts, key=lambda name: starts[name].size)


def _read_markup(content: bytes, book: Any, name: str) -> _Markup:
    if book.engine == "xlrd":
        return _Markup([area[:3] for area in book.book.sheet_by_name(name).merged_cells], {})
    if book.engine != "openpyxl":
        return _Markup([], {})
    # openpyxl shows merged cells only after it has built an object for every cell of every sheet.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(e for e in workbook.iterfind(".//{*}sheet") if e.get("name") == name)
        key = next(value for field, value in entry.items() if field.endswith("}id"))
        path = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        with archive.open(path[1:] if path.startswith("/") else f"xl/{path}") as source:
            return _scan(source, workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None)


def _scan(source: Any, awaits_calculation: bool) -> _Markup:
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

    merged, empty, zero, has_results = [], {}, {}, False
    for _, element in ElementTree.iterparse(source):
        if element.tag.endswith("}mergeCell"):
            left, top, _, bottom = range_boundaries(element.attrib["ref"])
            merged.append((top - 1, bottom, left - 1))
        elif element.tag.endswith("}row"):
            for formula in element.iterfind("{*}c[@r]/{*}f/.."):
                cell, value = formula.attrib["r"], formula.findtext("{*}v")
                if value == "0":
                    zero[coordinate_to_tuple(cell)[0]] = cell
                elif value or formula.get("t") == "str":  # the result may be empty text
                    has_results = True
                else:
                    empty[coordinate_to_tuple(cell)[0]] = cell
            element.clear()
    # Some programs store 0 for every formula, and ask the spreadsheet to calculate them.
    return _Markup(merged, empty | (zero if awaits_calculation and not has_results else {}))
