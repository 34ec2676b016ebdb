"""What kind of target a table has, and how it is scored."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import check_choice
from geval._core.fitting.models import kind_predicted
from geval._core.targets.choice import looks_like_classes
from geval._core.targets.classes import spelling
from geval._tools.report.models import TASKS, kind_of
from geval._tools.tables.messages import Notes, option, quote
from geval.metrics import NAMED

BASELINE = "constant"
MOST_CLASSES = 500
#: With no more values than this, numbers with stray text may be categories: 1, 2, 3 and "4+".
FEW_VALUES = 10


def choose_task(
    y: pd.Series, task: str | None, hierarchy: str | None, notes: Notes
) -> tuple[str, str]:
    name, kind, n_values = quote(y.name), kind_of(y.dtype), y.nunique()
    if n_values == 1:
        raise ValueError(
            f"The target {name} is {quote(y.iloc[0])} in every row, so there is nothing to "
            f"predict. Choose another column, or add rows with other values."
        )
    if y.dtype.kind in "mM":
        raise ValueError(f"The target {name} holds times. Convert it to a number, such as of days.")
    if task is None and y.name in notes.stray_cells and n_values > FEW_VALUES:
        raise ValueError(notes.stray_cells[str(y.name)])
    if hierarchy and not y.astype(str).str.contains(hierarchy, regex=False).any():
        raise ValueError(
            f"No label in {name} contains {quote(hierarchy)}: one is {quote(y.iloc[0])}. "
            f"Give the text between its levels with {option('hierarchy')}."
        )
    if task or hierarchy:
        task, reason = task or "classification", "as asked"
    else:
        is_classes = np.isfinite(y).all() if kind == "number" else True
        task = TASKS[bool(is_classes and looks_like_classes(y.to_numpy()))]
        held = {"number": "numbers" if task == "regression" else "whole numbers"}.get(
            kind, "labels"
        )
        reason = f"as {name} holds {n_values:,} different {held}"
    if task == "classification" and n_values > (most := min(MOST_CLASSES, len(y) // 2)):
        raise ValueError(
            notes.stray_cells.get(str(y.name))
            or f"The target {name} has {n_values:,} classes in {len(y):,} rows, and the limit is "
            f"{most}. Merge rare classes or, for numbers, pass {option('task', 'regression')}."
        )
    if task == "classification" and y.value_counts().iloc[1] < 2:
        raise ValueError(
            f"In the target {name}, only {quote(y.mode().iloc[0])} has more than one row. "
            f"Add rows of another class, so that some can be learned from and others tested."
        )
    return task, reason


def task_of(models: Any, task: str | None) -> str:
    """Return the task of the user's own models."""
    if not isinstance(models, Mapping) or not all(isinstance(name, str) for name in models):
        raise TypeError("`models` must be a dict of names and models, as in {'ridge': Ridge()}.")
    if not set(models) - {BASELINE}:
        raise ValueError("`models` has no model to compare with a constant. Add one.")
    own = TASKS[kind_predicted(models) == "classes"]
    if task not in (None, own):
        raise ValueError(f"The models are for {own}, so leave out {option('task', task)}.")
    return own


def choose_metric(metric: str | None, task: str, hierarchy: str | None) -> str:
    if metric is None:
        return "rmse" if task == "regression" else "h_f1_micro" if hierarchy else "error_rate"
    kinds = ["numbers"] if task == "regression" else ["classes", *["paths"] * bool(hierarchy)]
    can_rank = [
        n for n, m in NAMED.items() if m.target in kinds and m.greater_is_better is not None
    ]
    check_choice(metric, f"metric for {task}", can_rank)
    return metric


def class_type(column: pd.Series) -> type:
    """Whole numbers stay numbers, as some libraries take no other classes."""
    return int if column.dtype.kind in "iuf" and (column % 1 == 0).all() else str


def level_pattern(sep: str) -> str:
    return rf"\s*{re.escape(sep)}\s*"


def as_classes(column: pd.Series, sep: str | None) -> pd.Series:
    if sep is None:
        return column.astype(class_type(column))
    levels = column.astype(str).str.split(level_pattern(sep), regex=True)
    if (has_gap := levels.map(lambda path: "" in path)).any():
        raise ValueError(
            f"The label {quote(column.iloc[has_gap.argmax()])} in {quote(column.name)} has an "
            f"empty level. Name that level, or end the label before it."
        )
    return levels.str.join(sep)


def read_positive(positive: Any, y: pd.Series) -> Any:
    """Return the class that was typed, which the command line always gives as text."""
    labels = [] if positive is None else y.unique().tolist()
    alike = [label for label in labels if spelling(label) == spelling(positive)]
    return alike[0] if len(alike) == 1 else positive
