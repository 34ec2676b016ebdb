"""The spellings of a missing value."""

from typing import Any

_SPREADSHEET_ERRORS = {"#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
#: Among text, only these count. "None", "-" and "Na" may well be categories.
AMONG_TEXT = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "?"}
AMONG_TEXT |= _SPREADSHEET_ERRORS
_AMONG_NUMBERS = {spelling.lower() for spelling in AMONG_TEXT} | {
    *("", ".", "..", "-", "--", "–", "—", "n.a.", "n.a", "n.d.", "k.a.", "#nv"),
    *("none", "nil", "nat", "missing", "unknown"),
}


def is_missing(cell: Any) -> bool:
    """Tell whether a cell among numbers or dates stands for a missing one."""
    return isinstance(cell, str) and cell.lower() in _AMONG_NUMBERS
