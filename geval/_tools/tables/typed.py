"""Excel and Parquet files, whose cells have types of their own."""

import datetime
import importlib.util
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import pandas as pd

from geval._tools.tables.layout import Grid, plain_text
from geval._tools.tables.limits import MOST_ROWS, check_bytes, check_shape
from geval._tools.tables.messages import Notes, find_column, option, quote

ZIP, OLD_EXCEL, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_PEEKED_ROWS = 100


@contextmanager
def _opening(kind: str) -> Iterator[None]:
    """The libraries have a dozen errors for a damaged file, and warn of styles that they skip."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        raise ValueError(
            f"The file cannot be opened as {kind} ({quote(error, 100)}). It may be damaged, "
            f"locked by a password, or of another kind. Save it again, or as CSV."
        ) from None


def read_excel(content: bytes, notes: Notes, *, sheet: str | None) -> Grid:
    if content.startswith(ZIP):
        with _opening("Excel"), zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_bytes(unpacked)
    options = {"header": None, "dtype": object, "na_filter": False}
    with _opening("Excel"):
        book = pd.ExcelFile(io.BytesIO(content))
    with book:
        with _opening("Excel"):
            starts = book.parse(None, nrows=_PEEKED_ROWS, **options)
        name = _choose_sheet(starts, sheet)
        with _opening("Excel"):
            cells = book.parse(name, nrows=MOST_ROWS + 1, **options)
    check_shape(*cells.shape)
    notes.facts.append(f"The file is an Excel workbook, and the sheet {quote(name)} was read.")
    others = [quote(other) for other, start in starts.items() if other != name and start.size]
    if others and sheet is None:
        notes.warnings.append(f"Sheets left out, as they hold no table: {', '.join(others)}.")
    grid = Grid(separator=None)
    for line, row in enumerate(cells.to_numpy().tolist(), start=1):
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


def as_cell(value: Any) -> str | int | float:
    """Keep numbers, whose decimal mark is not in doubt, and spell all else as a CSV file would."""
    if isinstance(value, str):
        return plain_text(value).strip()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value if value.tzinfo else value.date())
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    return "#N/A" if value != value else value  # pandas gives NaN for an error such as #DIV/0!


def read_parquet(content: bytes, notes: Notes) -> pd.DataFrame:
    if importlib.util.find_spec("pyarrow"):
        from pyarrow import parquet

        with _opening("Parquet"):
            metadata = parquet.read_metadata(io.BytesIO(content))
        check_shape(metadata.num_rows, metadata.num_columns)
    elif not importlib.util.find_spec("fastparquet"):
        raise ValueError("Parquet needs an engine. Run `pip install pyarrow`, or save as CSV.")
    with _opening("Parquet"):
        table = pd.read_parquet(io.BytesIO(content))
    check_shape(*table.shape)
    notes.facts.append("The file is Parquet.")
    return table.reset_index(drop=not any(table.index.names)).rename(columns=str)
