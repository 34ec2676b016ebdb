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
from geval._core.fitting.given import class_named
from geval._core.targets.choice import read_target
from geval._core.targets.target import Target
from geval._tools.report.features import Use, judge_columns, likely_missing_code
from geval._tools.report.models import TASKS, kind_of
from geval._tools.report.roles import KEYWORDS, assign_roles, check_declared, orient, read_new
from geval._tools.report.target import (
    BASELINE,
    FEW_VALUES,
    as_classes,
    check_classes,
    choose_task,
    read_positive,
    stated_task,
)
from geval._tools.tables.limits import check_shape
from geval._tools.tables.messages import (
    Notes,
    as_names,
    count,
    find_column,
    option,
    quote,
    tell_apart,
)
from geval._tools.tables.missing import AMONG_TEXT
from geval._tools.tables.read import read_with_notes

FEWEST_ROWS = 10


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
    roles: dict[str, str]
    #: The columns in which a row must have values.
    needed: list[str]
    #: Whether columns of a data frame shared a name, and so got new ones.
    is_renamed: bool
    #: The keywords for `evaluate`: those that name columns, and the others.
    declared: dict[str, Any]
    settings: dict[str, Any]
    #: Columns that were text or objects, but are meant as numbers.
    to_numbers: list[str]
    task: str
    task_reason: str
    #: Whether only the target's values told the task.
    is_task_guessed: bool
    #: The metric that the user named.
    metric: str | None
    #: The user's own models, or else the columns of predictions, or neither.
    models: Mapping[str, Any] | None
    predictions: list[str]
    uses: dict[str, Use]
    notes: list[str]
    findings: list[Finding]

    @property
    def features(self) -> list[str]:
        return [name for name, use in self.uses.items() if use.is_feature]

    @property
    def X(self) -> pd.DataFrame:
        return self.table[self.features]

    @property
    def classifies(self) -> bool:
        return self.task == "classification"

    @property
    def weights(self) -> np.ndarray | None:
        name = self.declared.get("weights")
        return None if name is None else self.table[name].to_numpy(dtype=float)

    @property
    def checked_target(self) -> Target:
        labels = {key: self.settings.get(key) for key in ("positive", "sep")}
        return read_target(self.y, "y", "classes" if self.classifies else "numbers", **labels)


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
    nested: bool = False,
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
    check_choice(nested, "`nested`", [True, False])
    if nested and not as_names(group):
        raise ValueError(f"Only groups can be nested. Name them with {option('group')}.")
    coords, prediction, include, exclude = map(as_names, (coords, prediction, include, exclude))
    if len(coords) != 2 and (coords or lonlat):
        raise ValueError(f"Name two columns, the east and the north, with {option('coords')}.")
    if models is not None and prediction:
        raise ValueError(
            "Predictions in the table cannot be compared with models that are fitted to it. "
            f"Leave out the models, or {option('prediction')}."
        )
    sep = _read_hierarchy(hierarchy)
    stated = stated_task(task, models, metric, sep)
    as_typed = [*as_names(group), *as_names(strata), *([target, *prediction] if sep else [])]
    read, notes, options = _load(data, as_typed, exclude, reading)

    named = {"target": [target], "prediction": prediction, "group": group, "time": time}
    named |= {"coordinate": coords, "weights": weights, "strata": strata}
    with notes.explaining():
        include, exclude = ([find_column(n, read) for n in names] for names in (include, exclude))
        roles = assign_roles(read, named, include, exclude)
    by_role = {role: [name for name in roles if roles[name] == role] for role in named}
    target, predictions = by_role["target"][0], by_role["prediction"]
    if BASELINE in predictions:
        raise ValueError(f"{BASELINE!r} is the name of the baseline. Rename that column.")
    is_text = kind_of(read[target].dtype) == "text"
    if predictions and is_text and not sep and read[target].nunique() > 2:
        # Beside answers that are text, a prediction such as 1.10 or NA must stay as typed too.
        read, notes, options = _load(data, as_typed + predictions, exclude, reading)
    # A blank prediction drops no row, or one model would decide what the others are scored on.
    needed = [name for name in roles if name not in predictions]
    table, findings = _drop_incomplete(read, needed)
    to_numbers = [name for name, column in table.items() if _holds_number_objects(column)]
    table = table.assign(**{name: pd.to_numeric(table[name]) for name in to_numbers})
    task, task_reason = choose_task(table[target], stated, sep, notes)
    if task == "classification":
        check_classes(table[target], metric, notes, fits=not predictions)
        # Answers may mix numbers and words, as they are compared cell by cell.
        holds_answers = bool(predictions) and table[target].nunique() > FEW_VALUES
        for name in predictions + [target] * holds_answers:
            if warning := notes.stray_cells.pop(name, None):
                notes.warnings.remove(warning)
    measured = ["time", "weights", "coordinate"] + ["target", "prediction"] * (task == TASKS[0])
    for name, role in roles.items():
        if role in measured and _is_digits(table[name]):
            table = table.assign(**{name: pd.to_numeric(table[name])})
            to_numbers.append(name)
        check_declared(table, name, role, is_measured=role in measured, notes=notes)
    if coords:
        by_role["coordinate"], lonlat = orient(table, by_role["coordinate"], lonlat, notes)
    settings = {"lonlat": lonlat or None, "nested": nested or None, "horizon": horizon, "sep": sep}
    settings["new"] = None if new is None else [read_new(name, roles) for name in as_names(new)]

    y = table[target] if task == "regression" else as_classes(table[target], sep)
    settings["positive"] = read_positive(positive, y)
    if positive is None and task == "classification" and y.nunique() == 2:
        settings["positive"] = _event_named_by(predictions, y)

    question = Question(
        file=None if isinstance(data, pd.DataFrame) else Path(data).expanduser().resolve(),
        reading=options,
        table=table,
        n_rows_read=len(read),
        n_missing=read.isna().sum(),
        target=target,
        y=y,
        roles=roles,
        needed=needed,
        is_renamed=isinstance(data, pd.DataFrame) and not data.columns.is_unique,
        declared={
            keyword: names if len(names) > 1 else names[0]
            for role, keyword in KEYWORDS.items()
            if (names := by_role[role])
        },
        settings={name: value for name, value in settings.items() if value is not None},
        to_numbers=to_numbers,
        task=task,
        task_reason=task_reason,
        is_task_guessed=stated is None,
        metric=metric,
        models=models,
        predictions=predictions,
        uses=judge_columns(table, roles, include, exclude, has_features=not predictions),
        notes=notes.facts,
        findings=[*(note("reading", warning) for warning in notes.warnings), *findings],
    )
    _check_features(question, notes)
    question.findings.extend(_doubts_about_values(question))
    return question


def _read_hierarchy(hierarchy: Any) -> str | None:
    if hierarchy is None:
        return None
    if not isinstance(hierarchy, str) or not hierarchy:
        raise ValueError(f"Give the text between the levels, as in {option('hierarchy', '/')}.")
    return hierarchy.strip() or hierarchy


def _event_named_by(predictions: list[str], y: pd.Series) -> Any:
    """Return the class that all the predictions are named after, unless another is the event."""
    named = {class_named(name, y.unique().tolist()) for name in predictions}
    is_open = len(named) == 1 and getattr(read_target(y, "y", "classes"), "event", None) is None
    return named.pop() if is_open else None


def _load(
    data: Any, as_typed: list[str], unused: list[str], reading: Mapping[str, Any] | None
) -> tuple[pd.DataFrame, Notes, dict[str, Any]]:
    """Return the table, its notes, and the options with which `read_table` gives the same."""
    options, notes = dict(reading or {}), Notes()
    if not isinstance(data, pd.DataFrame | str | os.PathLike):
        raise TypeError(f"`data` is a {type(data)}. Pass a pandas DataFrame, or a file's name.")
    if not isinstance(data, pd.DataFrame):
        as_text = [*as_names(options.pop("text_columns", None)), *as_typed]
        table, notes = read_with_notes(data, text_columns=as_text, unused=unused, **options)
        if as_text or unused:
            options["text_columns"] = list(dict.fromkeys(as_text + unused))
        return table, notes, options
    if options:
        raise ValueError(f"`{min(options)}` is for a file, but `data` is a table. Leave it out.")
    if not all(isinstance(name, str) for name in data.columns):
        raise ValueError(
            "The columns of `data` need names that are text. "
            "Rename them, as with data.rename(columns=str)."
        )
    check_shape(*data.shape)
    return data.set_axis(tell_apart(dict(enumerate(data.columns)), notes), axis=1), notes, options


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
    return kind_of(column.dtype) == "text" and all(
        str(c).isdecimal() for c in column.dropna().unique()
    )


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

    for name in dict.fromkeys([*question.needed, *question.features]):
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
