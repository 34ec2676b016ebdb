"""Which columns the models get, and which look as if they should have been declared."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from geval._base.time import as_time
from geval._tools.report.models import MOST_CATEGORIES, kind_of
from geval._tools.tables.dates import looks_like_date
from geval._tools.tables.messages import count, option, quote

_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_GROUP_NAME = re.compile(
    "(patient|subject|participant|person|speaker|user|customer|household|school|hospital|clinic|"
    "ward|centre|center|site|store|shop|district|batch|cluster)(id|no|nr|num|number|code|key|name)?"
)
_TIME_WORDS = {"date", "datetime", "timestamp", "year", "period", "wave", "quarter"}
_TIME_OF_DAY = re.compile(r"\d\d?[:.]\d\d([:.]\d\d)?( ?[AP]M)?", re.IGNORECASE)
_MISSING_CODE = re.compile(r"-\d+|-?9{2,}[78]?(\.9+)?")
_NEARLY_ALL = 0.9


class Verdict(NamedTuple):
    use: str
    #: Why the column may link the rows, if it was not declared to.
    suspicion: str | None = None

    @property
    def is_feature(self) -> bool:
        return "feature" in self.use.split(", ")[:2]


def judge_columns(
    table: pd.DataFrame,
    roles: Mapping[str, str],
    include: Collection[str],
    exclude: Collection[str],
    *,
    has_features: bool,
) -> dict[str, Verdict]:
    verdicts = {}
    for name in table.columns:
        if name in roles:
            verdict = Verdict(roles[name] + (", feature" if name in include else ""))
        elif name in exclude:
            verdict = Verdict("left out, as asked")
        elif has_features:
            verdict = _judge(table[name], name, is_wanted=name in include)
        else:
            # Only a forgotten group changes how given predictions are judged.
            suspicion = _judge(table[name], name, is_wanted=False).suspicion
            verdict = Verdict("not needed", suspicion if _group_name(name) else None)
        verdicts[name] = verdict
    return verdicts


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _group_name(name: str) -> re.Match[str] | None:
    return _GROUP_NAME.fullmatch("".join(words_of(name)))


def _judge(column: pd.Series, name: str, *, is_wanted: bool) -> Verdict:
    values = column.dropna()
    if column.dtype == object and not all(map(pd.api.types.is_scalar, values)):
        return Verdict("left out, as its cells hold several values")
    n_distinct = values.nunique()
    if n_distinct == 0:
        return Verdict("left out, as it is empty")
    if n_distinct == 1 and len(values) == len(column):
        return Verdict("left out, as it is constant")
    use = "feature"
    if kind_of(column.dtype) == "text" and n_distinct > MOST_CATEGORIES:
        use += ", with its rarer values merged"
    if is_wanted:
        return Verdict(use)
    reason, suspicion = _suspect(values, name, n_distinct)
    if reason and suspicion:
        suspicion += f" It is no feature, unless you pass {option('include')}."
    return Verdict(f"left out, as {reason}" if reason else use, suspicion)


def _suspect(values: pd.Series, name: str, n_distinct: int) -> tuple[str | None, str | None]:
    """Return why the column is no feature, and what the user should hear. Either may be None."""
    kind, words, shown = kind_of(values.dtype), words_of(name), quote(name)
    last_word = words[-1] if words else ""
    is_number = values.dtype.kind in "iuf"
    is_whole = is_number and bool((values % 1 == 0).all())
    sample = [str(cell) for cell in values[:100]] if kind == "text" else []
    is_date_text = bool(sample) and all(map(looks_like_date, sample))
    if sample and all(map(_TIME_OF_DAY.fullmatch, sample)) and not can_be_time(values):
        return None, None
    if kind == "date" or is_date_text or (is_number and _is_coded_date(values, words)):
        return "it looks like a date", f"{shown} looks like a date. {_as_time(values)}"
    is_year = is_whole and "year" in words[:1] + words[-1:] and values.between(1900, 2100).all()
    if is_year or (len(words) == 1 and last_word in _TIME_WORDS):
        return None, f"{shown} may be a time. {_as_time(values)}"
    if is_number and last_word in ("lat", "latitude", "northing"):
        as_place = f"If the model is for a new region, declare both with {option('coords')}."
        return None, f"{shown} looks like one of two coordinates. {as_place}"
    if not (kind == "text" or is_whole):
        return None, None

    group_name = _group_name(name)
    is_named_id = bool(_ID_WORDS & {*words[:1], last_word, group_name and group_name[2]})
    is_code = bool(sample) and all(map(str.isdigit, sample))
    if n_distinct > _NEARLY_ALL * len(values) and len(values) >= 10:
        is_counter = is_whole and n_distinct == len(values) == np.ptp(values.to_numpy()) + 1
        is_counter = is_counter and values.is_monotonic_increasing
        if kind == "text" or is_named_id or group_name or is_counter:
            suspicion = f"{shown} looks like an id or free text, as hardly any value recurs."
            return "it looks like an id", suspicion
    sizes = f"{count(n_distinct, 'value')} in {count(len(values), 'row')}"
    as_group = f"If the model is to meet new ones, declare it with {option('group')}."
    if is_named_id:
        return "it looks like an id", f"{shown} looks like an id, with {sizes}. {as_group}"
    if (group_name and n_distinct > 2) or (kind == "text" and n_distinct > (5 if is_code else 20)):
        return None, f"{shown} may be the id of a group, with {sizes}. {as_group}"
    return None, None


def can_be_time(values: pd.Series) -> bool:
    with suppress(ValueError):
        return as_time(values) is not None
    return False


def _as_time(values: pd.Series) -> str:
    first = "" if can_be_time(values) else "write it as numbers or as 2024-01-31, and "
    return f"If the model is to predict later rows, {first}declare it with {option('time')}."


def likely_missing_code(column: pd.Series) -> float | None:
    """Return a value such as -200 or 999 that recurs, and lies apart from all the others."""
    values = column.dropna()
    for code in {values.min(), values.max()} if column.dtype.kind in "iuf" and len(values) else ():
        others = values[values != code]
        recurs = len(values) - len(others) >= max(3, len(values) / 200)
        if (
            recurs
            and _MISSING_CODE.fullmatch(f"{code:.15g}")
            and (n_values := others.nunique()) > 2
        ):
            is_far = (others - code).abs().min() > others.max() - others.min()
            if is_far or (code < 0 <= others.min() and n_values > 10):
                return int(code) if code % 1 == 0 else float(code)
    return None


def _is_coded_date(values: pd.Series, words: list[str]) -> bool:
    """Recognize 20240131, and under a fitting name a spreadsheet's days or Unix time."""
    if (values.between(19000101, 21001231) & (values % 1 == 0)).all():
        digits = values[:100].astype("int64").astype(str)
        return bool(pd.to_datetime(digits, format="%Y%m%d", errors="coerce").notna().all())
    is_named = bool({"date", "datetime", "timestamp"} & set(words))
    return bool((is_named and values.min() > 10_000) or ("time" in words and values.min() > 1e8))
