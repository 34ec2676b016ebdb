"""Columns that hold predictions, as arguments for `score`."""

from typing import Any

import numpy as np
import pandas as pd

from geval._core.fitting.given import class_named
from geval._core.targets.choice import read_target
from geval._core.targets.classes import Classes
from geval._tools.report.question import Question
from geval._tools.report.target import BASELINE, as_classes
from geval._tools.tables.messages import option, quote


def holds_probabilities(column: pd.Series, question: Question) -> bool:
    return question.classifies and column.dtype.kind == "f" and bool((column % 1 != 0).any())


def read_predictions(question: Question) -> dict[str, dict[str, Any]]:
    """Return the baseline, which is the best constant for these very rows, and each column."""
    if BASELINE in question.predictions:
        raise ValueError(f"{BASELINE!r} is the name of the baseline. Rename that column.")
    y, table = question.y, question.table
    weights = table[question.declared["weights"]] if "weights" in question.declared else None
    if question.classifies:
        classes, codes = np.unique(y, return_inverse=True)
        shares = np.bincount(codes, weights)
        baseline = {"proba": np.tile(shares / shares.sum(), (len(y), 1))}
        baseline["y_pred"] = np.full(len(y), classes[shares.argmax()])
    else:
        baseline = {"y_pred": np.full(len(y), np.average(y, weights=weights))}
    return {BASELINE: baseline} | {
        name: _read(table[name], question) for name in question.predictions
    }


def _read(column: pd.Series, question: Question) -> dict[str, Any]:
    name, classes = quote(column.name), sorted(question.y.unique())
    if not question.classifies:
        return {"y_pred": column}
    if holds_probabilities(column, question):
        if len(classes) > 2 or not column.between(0, 1).all():
            raise ValueError(
                f"The predictions in {name} are neither classes nor the probability of one of two "
                f"classes. If the target is a number, pass {option('task', 'regression')}."
            )
        target = read_target(question.y, "y", "classes", positive=question.settings.get("positive"))
        assert isinstance(target, Classes)
        if (label := class_named(column.name, classes)) is None and (label := target.event) is None:
            raise ValueError(
                f"{name} could be the probability of {quote(classes[0])} or of "
                f"{quote(classes[1])}. Name that class with {option('positive', classes[0])}, or "
                f"name the column after it."
            )
        question.notes.append(f"{name} was taken for the probability of {quote(label)}.")
        return {"proba": column}
    predicted = as_classes(column, question.settings.get("sep"))
    if "sep" not in question.settings and not predicted.isin(classes).any():
        raise ValueError(
            f"No prediction in {name} is a class of the target: one is {quote(column.iloc[0])}, "
            f"and a class is {quote(classes[0])}. Spell them alike."
        )
    return {"y_pred": predicted}
