"""Give each column its type. The work is done once for each distinct cell."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from geval._tools.tables.dates import has_short_year, has_zone, looks_like_date, read_dates
from geval._tools.tables.layout import Cells
from geval._tools.tables.messages import Notes, count, option, quote
from geval._tools.tables.missing import AMONG_TEXT, is_missing
from geval._tools.tables.numbers import (
    decimal_marks,
    first_code,
    looks_like_number,
    plain_characters,
    strip_units,
    to_floats,
)

AS_TEXT = "--text (in Python, text_columns=)"
_MOSTLY = 0.8


class _Ambiguous(ValueError):
    """The column can be read in two ways, unless the others show which one the file uses."""


@dataclass
class Convention:
    """A decimal mark or an order of dates: as asked for, or as the clear columns have it."""

    asked: str | None = None
    seen: set[str] = field(default_factory=set)

    def choose(self, fitting: list[str], is_final: bool, default: str | None = None) -> str | None:
        if len(fitting) == 1:
            self.seen.add(fitting[0])
            return fitting[0]
        if self.asked or not is_final:
            return self.asked if self.asked in fitting else None
        known: set[str | None] = {*self.seen} or {default}
        return next((choice for choice in fitting if known == {choice}), None)


@dataclass
class _Column:
    name: str
    codes: np.ndarray
    distinct: list[Any]
    lines: np.ndarray

    def where(self, cell: Any) -> str:
        line = self.lines[np.argmax(self.codes == self.distinct.index(cell))]
        return f"{quote(cell)} in line {line}"

    def sizes(self) -> dict[Any, int]:
        return dict(zip(self.distinct, np.bincount(self.codes).tolist(), strict=True))

    def expand(self, cells: list[Any], values: Any) -> pd.Series:
        """Return the whole column, where `cells` stand for `values` and the rest are missing."""
        position = pd.Index(cells, dtype=object).get_indexer(pd.Index(self.distinct, dtype=object))
        return pd.Series(values).reindex(position[self.codes]).reset_index(drop=True)


@dataclass
class Converter:
    notes: Notes
    decimal: Convention
    date_order: Convention
    missing: Collection[str]
    #: There, 1.234 has decimals unless another column says otherwise.
    is_comma_separated: bool
    with_commas: list[str] = field(default_factory=list)

    def convert(
        self, cells: Cells, text_columns: Collection[str], unused: Collection[str]
    ) -> dict[str, pd.Series]:
        converted, waiting, aside = {}, [], []
        for name, values in cells.columns.items():
            codes, distinct = pd.factorize(values)
            column = _Column(name, codes, distinct.tolist(), cells.lines)
            if name in unused:
                aside.append(column)
                continue
            try:
                is_text = name in text_columns
                converted[name] = self._text(column, ()) if is_text else self._infer(column, False)
            except _Ambiguous:
                waiting.append(column)
        converted |= {column.name: self._infer(column, True) for column in waiting}
        converted |= {column.name: self._quietly(column) for column in aside}
        if self.with_commas:
            self.notes.facts.append(
                f"The decimal mark is a comma in {', '.join(self.with_commas)}."
            )
        return {name: converted[name] for name in cells.columns}

    def _quietly(self, column: _Column) -> pd.Series:
        """Type a column that nothing depends on. If it can be read in two ways, it stays text."""
        quiet = replace(self, notes=Notes(), with_commas=[])
        try:
            return quiet._infer(column, True)
        except ValueError:
            return quiet._text(column, AMONG_TEXT)

    def _infer(self, column: _Column, is_final: bool) -> pd.Series:
        cells = [c for c in column.distinct if not (is_missing(c) or str(c) in self.missing)]
        texts = [cell for cell in cells if isinstance(cell, str)]
        numbers = [cell for cell in cells if not isinstance(cell, str)]
        values: Any = None
        if code := first_code(texts):
            self.notes.facts.append(
                f"{quote(column.name)} stays text, as a number could not hold {quote(code)}."
            )
            values = pd.Series(list(map(str, texts + numbers)))
        elif cells or set(column.distinct) <= {"", *AMONG_TEXT}:
            values = self._numbers(column, texts, numbers, is_final)
        if values is None and texts and not numbers:
            if all(text.lower() in ("true", "false") for text in texts):
                truths = [text.lower() == "true" for text in texts]
                values = pd.Series(truths, dtype=bool if cells == column.distinct else "boolean")
            elif all(map(looks_like_date, texts)):
                values = self._dates(column, texts, is_final)
        if values is None:
            self._point_out_strays(column, cells)
            # Among the codes of countries or continents, NA is Namibia or North America.
            are_codes = all(len(text) == 2 and text.isalpha() and text.isupper() for text in texts)
            return self._text(column, AMONG_TEXT - {"NA"} if are_codes else AMONG_TEXT)
        cells = texts + numbers
        if self.missing and isinstance(values, np.ndarray):
            # -999 is meant also where it was saved as -999,00.
            is_kept = ~np.isin(values, pd.to_numeric(list(self.missing), errors="coerce"))
            cells, values = list(compress(cells, is_kept)), values[is_kept]
        self._note_missing(column, set(column.distinct).difference(cells))
        return column.expand(cells, values)

    def _numbers(
        self, column: _Column, texts: list[str], numbers: list[float], is_final: bool
    ) -> np.ndarray | None:
        bare, unit = texts, ""
        if not (marks := decimal_marks(bare)):
            if not (stripped := strip_units(texts)):
                return None
            bare, unit = stripped
            if not (marks := decimal_marks(bare)):
                self._refuse_mixed_marks(column, texts, bare)
                return None
        mark: str | None = "."
        if marked := next((text for text in texts if "." in text or "," in text), None):
            is_standard = self.is_comma_separated and "," not in "".join(bare)
            mark = self.decimal.choose(marks, is_final, default="." if is_standard else None)
        if mark is None:
            raise _Ambiguous(
                f"In the column {quote(column.name)}, {column.where(marked)} may have decimals or "
                f"thousands. Name the decimal mark, '.' or ',', with {option('decimal')}."
            )
        if mark == ",":
            self.with_commas.append(quote(column.name))
        if unit.isalpha():
            self.notes.warnings.append(
                f"The column {quote(column.name)} was read as numbers, and the {quote(unit)} of "
                f"{column.where(texts[0])} was dropped as a unit. To keep it, pass {AS_TEXT}."
            )
        elif unit:
            self.notes.facts.append(f"{quote(column.name)} is in units of {quote(unit)}.")
        values = np.array(to_floats(bare, mark) + numbers, dtype=float)
        is_whole = len(values) and (abs(values) < 2**53).all() and (values % 1 == 0).all()
        return values.astype(np.int64) if is_whole else values

    def _refuse_mixed_marks(self, column: _Column, texts: list[str], bare: list[str]) -> None:
        examples = {
            "".join(decimal_marks([number])): text
            for text, number in zip(texts, bare, strict=True)
            if "." in number or "," in number
        }
        if "" not in examples and {".", ","} <= set(examples):
            point, comma = column.where(examples["."]), column.where(examples[","])
            raise ValueError(
                f"The column {quote(column.name)} mixes decimal marks: {point} and {comma}. "
                f"Use one, or read it as text with {AS_TEXT}."
            )

    def _dates(self, column: _Column, texts: list[str], is_final: bool) -> pd.Index | None:
        readings = read_dates(texts, self.date_order.asked)
        fitting = [order for order, dates in readings.items() if not dates.hasnans]
        zones = {has_zone(text): text for text in texts}
        if len(zones) > 1:
            self._spoil(column, "times with a zone", zones[False])
            return None
        asked = self.date_order.asked
        best = min(readings.values(), key=lambda dates: dates.isna().sum())
        # Where most are impossible and no month is named, they are codes such as 40-22-18.
        is_dates = best.isna().mean() <= 0.5 or any(map(str.isalpha, texts[0]))
        if asked in readings and asked not in fitting and is_dates:
            impossible = column.where(texts[readings[asked].isna().argmax()])
            raise ValueError(
                f"In the column {quote(column.name)}, {impossible} is no date in the order "
                f"{asked!r}. Correct it, or change {option('date_order')}."
            )
        if not fitting:
            if is_dates:
                self._spoil(column, "dates", texts[best.isna().argmax()])
            return None
        if all(readings[order].equals(readings[fitting[0]]) for order in fitting[1:]):
            order = fitting[0]
            if order and len(fitting) == 1:
                self.date_order.seen.add(order)
        elif chosen := self.date_order.choose(fitting, is_final):
            order = chosen
        else:
            at = int(np.argmax(readings[fitting[0]] != readings[fitting[-1]]))
            ways = " or ".join(f"{readings[o][at]:%d %B %Y} ({o})" for o in fitting)
            raise _Ambiguous(
                f"In the column {quote(column.name)}, {column.where(texts[at])} may be {ways}. "
                f"Give the order of day and month with {option('date_order')}."
            )
        how = [f"in the order {order}"] if order else []
        how += ["in UTC"] if True in zones else []
        how += ["in the years 1969 to 2068"] if any(map(has_short_year, texts)) else []
        if how:
            self.notes.facts.append(f"{quote(column.name)} has dates {' and '.join(how)}.")
        return readings[order]

    def _text(self, column: _Column, spellings: Iterable[str]) -> pd.Series:
        absent = {"", *spellings, *self.missing}
        cells = [cell for cell in column.distinct if str(cell) not in absent]
        self._note_missing(column, set(column.distinct).difference(cells))
        self._point_out_misspellings(column, cells)
        return column.expand(cells, pd.Series(list(map(str, cells)), dtype=str))

    def _note_missing(self, column: _Column, absent: set[Any]) -> None:
        if spellings := sorted(absent - {""}, key=str):
            sizes = column.sizes()
            self.notes.facts.append(
                f"In {quote(column.name)}, {' or '.join(map(quote, spellings))} was taken for a "
                f"missing value in {count(sum(sizes[cell] for cell in spellings), 'row')}."
            )

    def _point_out_strays(self, column: _Column, cells: list[Any]) -> None:
        tests: dict[str, Callable[[str], bool]] = {
            "numbers": looks_like_number,
            "dates": looks_like_date,
        }
        for kind, test in tests.items():
            # A sample rules most columns of text out.
            if sum(test(str(cell)) for cell in cells[:100]) < min(len(cells), 100) / 2:
                continue
            strays, sizes = [cell for cell in cells if not test(str(cell))], column.sizes()
            share = sum(sizes[cell] for cell in strays) / max(1, sum(sizes[cell] for cell in cells))
            if strays and (share <= 1 - _MOSTLY or len(strays) == 1 < len(cells) - 1):
                self._spoil(column, kind, strays[0])
            elif cells and not strays and kind == "numbers":
                units = [(strip_units([str(cell)]) or ([], ""))[1] for cell in cells]
                rarest = min(sorted(set(units)), key=units.count)
                self._spoil(column, "numbers in one unit", cells[units.index(rarest)])

    def _spoil(self, column: _Column, kind: str, stray: str) -> None:
        warning = (
            f"The column {quote(column.name)} holds {kind}, but {column.where(stray)} makes it "
            f"text. Correct that cell, declare it as {option('missing')}, or confirm the column "
            f"as text with {AS_TEXT}."
        )
        self.notes.warnings.append(warning)
        self.notes.stray_cells[column.name] = warning

    def _point_out_misspellings(self, column: _Column, cells: list[Any]) -> None:
        spellings, sizes = defaultdict(list), column.sizes()
        for cell in cells:
            plain = plain_characters(str(cell)).replace("’", "'")
            spellings[" ".join(plain.casefold().rstrip(".").split())].append(cell)
        for alike in spellings.values():
            rare, usual = min(alike, key=sizes.__getitem__), max(alike, key=sizes.__getitem__)
            # Two spellings that are equally common are probably both meant.
            if sizes[usual] >= 2 * sizes[rare]:
                self.notes.warnings.append(
                    f"In the column {quote(column.name)}, {column.where(rare)} counts as another "
                    f"value than {quote(usual)}. If they are the same, spell them alike."
                )
                return
