"""From a table and the user's declarations to a checked question, before any model is fitted."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import check_choice
from geval._base.findings import Finding
from geval._tools.report.features import (
    Verdict,
    can_be_time,
    judge_columns,
    likely_missing_code,
    words_of,
)
from geval._tools.report.models import TASKS, kind_of
from geval._tools.report.target import (
    FEW_VALUES,
    as_classes,
    choose_metric,
    choose_task,
    read_positive,
    task_of,
)
from geval._tools.tables.limits import check_shape
from geval._tools.tables.messages import Notes, as_names, count, find_column, option, quote
from geval._tools.tables.missing import AMONG_TEXT
from geval._tools.tables.read import READING_OPTIONS, read_with_notes

FEWEST_ROWS = 10
#: The roles that a column can be given, with the keyword that `evaluate` has for each.
_KEYWORDS = {
    "group": "groups",
    "time": "time",
    "coordinate": "coords",
    "weights": "weights",
    "strata": "strata",
}


@dataclass(frozen=True, kw_only=True)
class Question:
    #: None for a data frame.
    file: Path | None
    reading: dict[str, Any]
    #: The rows that are used, and all the columns.
    table: pd.DataFrame
    n_rows_read: int
    n_missing: pd.Series
    target: str
    y: pd.Series
    #: The columns in which a row must have values.
    roles: dict[str, str]
    #: The keywords for `evaluate`: those that name columns, and the others.
    declared: dict[str, Any]
    settings: dict[str, Any]
    #: Columns that were text or objects, but are meant as numbers.
    to_numbers: list[str]
    task: str
    task_reason: str
    metric: str
    #: The user's own models, or else the columns of predictions, or neither.
    models: Mapping[str, Any] | None
    predictions: list[str]
    verdicts: dict[str, Verdict]
    notes: list[str]
    findings: list[Finding]

    @property
    def features(self) -> list[str]:
        return [name for name, verdict in self.verdicts.items() if verdict.is_feature]

    @property
    def X(self) -> pd.DataFrame:
        return self.table[self.features]

    @property
    def classifies(self) -> bool:
        return self.task == "classification"


def note(code: str, message: str, **facts: Any) -> Finding:
    return Finding(code, message, "your_own_data", facts)


def read_question(
    data: Any,
    *,
    target: str,
    models: Any = None,
    prediction: Any = (),
    group: Any = None,
    time: str | None = None,
    coords: Any = None,
    lonlat: bool | None = None,
    weights: str | None = None,
    strata: str | None = None,
    horizon: Any = None,
    new: Any = None,
    hierarchy: str | None = None,
    task: str | None = None,
    metric: str | None = None,
    positive: Any = None,
    include: Any = (),
    exclude: Any = (),
    reading: Mapping[str, Any] | None = None,
) -> Question:
    check_choice(task, "task", [None, *TASKS])
    check_choice(lonlat, "`lonlat`", [None, True, False])
    coords, prediction, include, exclude = map(as_names, (coords, prediction, include, exclude))
    if len(coords) != 2 and (coords or lonlat):
        raise ValueError(f"Name two columns, the east and the north, with {option('coords')}.")
    if models is not None and prediction:
        raise ValueError(
            "Predictions in the table cannot be compared with models that are fitted to it. "
            f"Leave out the models, or {option('prediction')}."
        )
    task = task if models is None else task_of(models, task)
    sep = _read_hierarchy(hierarchy, task)
    # What is left out is read as typed too, so that nothing in it can be ambiguous.
    paths = [target, *prediction] if sep else []
    as_typed = [*as_names(group), *as_names(strata), *paths, *exclude]
    read, notes, reading = _load(data, as_typed, dict(reading or {}))

    named = {"target": [target], "prediction": prediction, "group": group, "time": time}
    named |= {"coordinate": coords, "weights": weights, "strata": strata}
    include, exclude = ([find_column(n, read) for n in names] for names in (include, exclude))
    roles = _assign_roles(read, named, include, exclude)
    by_role = {role: [name for name in roles if roles[name] == role] for role in named}
    target, predictions = by_role["target"][0], by_role["prediction"]
    table, findings = _drop_incomplete(read, list(roles))
    to_numbers = [name for name, column in table.items() if _holds_number_objects(column)]
    table = table.assign(**{name: pd.to_numeric(table[name]) for name in to_numbers})
    task, task_reason = choose_task(table[target], task, sep, notes)
    measured = ["time", "weights", "coordinate"] + ["target", "prediction"] * (task == TASKS[0])
    for name, role in roles.items():
        if role in measured and _is_digits(table[name]):
            table = table.assign(**{name: pd.to_numeric(table[name])})
            to_numbers.append(name)
        _check_declared(table, name, role, is_measured=role in measured, notes=notes)
    if coords:
        by_role["coordinate"], lonlat = _orient(table, by_role["coordinate"], lonlat, notes)
    settings = {"lonlat": lonlat or None, "horizon": horizon, "sep": sep}
    settings["new"] = None if new is None else [_read_new(name, roles) for name in as_names(new)]

    y = table[target] if task == "regression" else as_classes(table[target], sep)
    settings["positive"] = read_positive(positive, y)

    question = Question(
        file=None if isinstance(data, pd.DataFrame) else Path(data).expanduser().resolve(),
        reading=reading,
        table=table,
        n_rows_read=len(read),
        n_missing=read.isna().sum(),
        target=target,
        y=y,
        roles=roles,
        declared={
            keyword: names if len(names) > 1 else names[0]
            for role, keyword in _KEYWORDS.items()
            if (names := by_role[role])
        },
        settings={name: value for name, value in settings.items() if value is not None},
        to_numbers=to_numbers,
        task=task,
        task_reason="as the models are for that" if models else task_reason,
        metric=choose_metric(metric, task, sep),
        models=models,
        predictions=predictions,
        verdicts=judge_columns(table, roles, include, exclude, has_features=not predictions),
        notes=notes.facts,
        findings=[*(note("reading", warning) for warning in notes.warnings), *findings],
    )
    _check_features(question, notes)
    question.findings.extend(_doubts_about_values(question))
    return question


def _read_hierarchy(hierarchy: Any, task: str | None) -> str | None:
    if hierarchy is None:
        return None
    if not isinstance(hierarchy, str) or not hierarchy:
        raise ValueError(f"Give the text between the levels, as in {option('hierarchy', '/')}.")
    if task == "regression":
        raise ValueError(f"A hierarchy is for classes, so leave out {option('hierarchy')}.")
    return hierarchy.strip() or hierarchy


def _read_new(name: Any, roles: dict[str, str]) -> str:
    """Take a declared column's name, or an option's, for the keyword that it stands for."""
    linking = {n: _KEYWORDS[r] for n, r in roles.items() if r in ("group", "time", "coordinate")}
    if name == "group" or name in ("rows", "time", "groups", "coords"):
        return _KEYWORDS.get(name, name)
    try:
        column = find_column(name, linking)
    except ValueError:
        return name  # the core names the choices
    has_several_groups = list(linking.values()).count("groups") > 1
    return column if linking[column] == "groups" and has_several_groups else linking[column]


def _load(
    data: Any, as_typed: list[str], options: dict[str, Any]
) -> tuple[pd.DataFrame, Notes, dict[str, Any]]:
    for name in options:
        check_choice(name, "reading option", READING_OPTIONS)
    if not isinstance(data, pd.DataFrame | str | os.PathLike):
        raise TypeError(f"`data` is a {type(data)}. Pass a pandas DataFrame, or a file's name.")
    if not isinstance(data, pd.DataFrame):
        if as_text := [*as_names(options.get("text_columns")), *as_typed]:
            options["text_columns"] = list(dict.fromkeys(as_text))
        return *read_with_notes(data, **options), options
    if options:
        raise ValueError(f"`{min(options)}` is for a file, but `data` is a table. Leave it out.")
    if not data.columns.is_unique or not all(isinstance(name, str) for name in data.columns):
        raise ValueError(
            "The columns of `data` need distinct names that are text. "
            "Rename them, as with data.rename(columns=str)."
        )
    check_shape(*data.shape)
    return data, Notes(), options


def _assign_roles(
    table: pd.DataFrame, named: dict[str, Any], include: list[str], exclude: list[str]
) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, names in named.items():
        if role in ("time", "weights", "strata") and len(as_names(names)) > 1:
            raise ValueError(f"Name one column with {option(role)}, not {len(names)}.")
        for name in (find_column(name, table) for name in as_names(names)):
            if roles.setdefault(name, role) != role:
                raise ValueError(
                    f"{quote(name)} is both the {roles[name]} and the {role}. "
                    f"Give each its own column."
                )
    for name in include:
        if name in exclude or roles.get(name) == "target":
            other = "excluded" if name in exclude else "the target"
            raise ValueError(f"{quote(name)} is {other}, so drop it from {option('include')}.")
    return roles


def _drop_incomplete(table: pd.DataFrame, needed: list[str]) -> tuple[pd.DataFrame, list[Finding]]:
    n_rows, findings = len(table), []
    for name in needed:
        if n_lacking := int(table[name].isna().sum()):
            text = (
                f"Left out for lack of a value in {quote(name)}: {count(n_lacking, 'row')}. "
                f"The estimates say nothing about such rows."
            )
            findings.append(note("rows_left_out", text, column=name, n_rows=n_lacking))
            table = table.dropna(subset=[name])
    if len(table) < FEWEST_ROWS:
        names = " and ".join(map(quote, needed))
        kept = f", {len(table)} with a value in {names}" if len(table) < n_rows else ""
        raise ValueError(
            f"The table has {count(n_rows, 'row')}{kept}. Bring at least {FEWEST_ROWS}."
        )
    return table, findings


def _holds_number_objects(column: pd.Series) -> bool:
    kinds = ("integer", "floating", "mixed-integer-float", "decimal")
    return column.dtype == object and pd.api.types.infer_dtype(column.dropna()) in kinds


def _is_digits(column: pd.Series) -> bool:
    return kind_of(column.dtype) == "text" and all(str(c).isdecimal() for c in column.unique())


def _check_declared(
    table: pd.DataFrame, name: str, role: str, *, is_measured: bool, notes: Notes
) -> None:
    column = table[name]
    if role in ("group", "time") and column.nunique() == 1:
        raise ValueError(
            f"The {role} {quote(name)} is {quote(column.iloc[0])} in every row, so no other can be "
            f"held out. Choose another column, or leave out {option(role)}."
        )
    if not is_measured:
        return
    if name in notes.stray_cells:
        raise ValueError(notes.stray_cells[name])
    if role == "time":
        if not can_be_time(column):
            odd = next(
                (c for c in column.unique() if not can_be_time(pd.Series([c]))), column.iloc[0]
            )
            dates = [other for other, dtype in table.dtypes.items() if kind_of(dtype) == "date"]
            raise ValueError(
                f"The time column {quote(name)} must hold dates or numbers, but it has "
                f"{quote(odd)}. Write dates as 2024-01-31, or "
                + (f"pass {option('time', dates[0])}." if dates else "number the periods.")
            )
        return
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    is_bad = ~np.isfinite(numbers) | ((numbers <= 0) & (role == "weights"))
    if is_bad.any() or kind_of(column.dtype) in ("text", "date"):
        wanted = "positive" if role == "weights" else "finite"
        raise ValueError(
            f"The {role} column {quote(name)} must hold {wanted} numbers, but it has "
            f"{quote(column.iloc[is_bad.argmax()])}. Correct such rows, or choose another column."
        )


def _orient(
    table: pd.DataFrame, names: list[str], lonlat: bool | None, notes: Notes
) -> tuple[list[str], bool]:
    """Put longitude first, and take the names' word for it that these are degrees."""
    axes = {"lon": "x", "long": "x", "lng": "x", "longitude": "x", "lat": "y", "latitude": "y"}
    spelt = "".join(axes.get(word, "") for name in names for word in words_of(name))
    names = names[::-1] if spelt == "yx" else names
    if len(names) < 2 or len(table[names].drop_duplicates()) == 1:
        raise ValueError(f"Name two columns with several places in {option('coords')}, or none.")
    if lonlat is None:
        lonlat = spelt in ("xy", "yx") and bool((table[names].abs().max() <= [360, 90]).all())
    east, north = map(quote, names)
    how = "longitude and latitude in degrees" if lonlat else "east and north on a flat map"
    switch = "--planar (in Python, lonlat=False)" if lonlat else "--lonlat (in Python, lonlat=True)"
    notes.facts.append(f"{east} and {north} were taken for {how}. If not, pass {switch}.")
    return names, lonlat


def _check_features(question: Question, notes: Notes) -> None:
    if not question.features and not question.predictions:
        raise ValueError(
            f"No column is left to predict {quote(question.target)} from, as ids, dates, constants "
            f"and declared columns are no features. Name one with {option('include')}."
        )
    for name, message in notes.stray_cells.items():
        is_read = name != question.target and not question.predictions
        if is_read and question.table[name].nunique() > FEW_VALUES:
            raise ValueError(message)


def _doubts_about_values(question: Question) -> Iterator[Finding]:
    def declare(value: Any) -> str:
        way = f"pass {option('missing', value)}" if question.file else "replace it with NaN"
        return f"If it means a missing value, {way}."

    for name in dict.fromkeys([*question.roles, *question.features]):
        column, role = question.table[name], question.roles.get(name)
        if role and kind_of(column.dtype) == "text":
            for word in sorted(AMONG_TEXT.intersection(column.unique()))[:1]:
                text = (
                    f"In the {role} {quote(name)}, {quote(word)} counts as a name like any other."
                )
                yield note("missing_code", f"{text} {declare(word)}", column=name, value=word)
        elif role in (None, "target") and (code := likely_missing_code(column)) is not None:
            rows = count(int((column == code).sum()), "row")
            text = f"{quote(name)} is {code} in {rows}, far from its other values. {declare(code)}"
            yield note("missing_code", text, column=name, value=code)
        if column.dtype.kind == "f" and (n_rows := int(np.isinf(column).sum())):
            use = "" if question.models else ", which counts as missing"
            text = f"{quote(name)} is infinite in {count(n_rows, 'row')}{use}."
            yield note("infinite_values", text, column=name, n_rows=n_rows)
