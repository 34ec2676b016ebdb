"""`score`: judge the predictions of a model that is already fitted."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from geval._base.checks import check_aligned, check_complete, count_rows, describe_row
from geval._base.findings import announce
from geval._base.text import format_number, list_some
from geval._core.data import Data, _differing_labels, check_data, looks_like_classes
from geval._core.design.design import Design
from geval._core.design.future import describe_unsplit, unsplit_future
from geval._core.design.partitions import cluster_codes
from geval._core.design.risks import faults_in_data
from geval._core.evaluation import Evaluation, check_scorable, has_fractions, summarize
from geval._core.fitting.held_out import HeldOut, Predicted
from geval._core.fitting.models import read_metrics
from geval._core.structure import COLUMNS, StructureKeywords, takes_structure

_ROUNDING = 0.02  # how far rounded probabilities may be from adding up to 1


@takes_structure
def score(
    y_true: Any,
    y_pred: Any = None,
    *,
    proba: Any = None,
    decision: Any = None,
    classes: Any = None,
    metrics: Any = None,
    **structure: Unpack[StructureKeywords],
) -> Evaluation:
    """Score the predictions of a model that is already fitted, in any framework.

    The result has :meth:`~Evaluation.interval`, :meth:`~Evaluation.compare` and
    :meth:`~Evaluation.by`, and goes into :func:`rank`. The rows must have played no part in
    fitting or choosing the model.

    Parameters
    ----------
    y_true : array-like
        The true values or classes.
    y_pred : array-like, optional
        The predicted ones. The default is the class with the highest `proba` or `decision`.
    proba : array-like, optional
        A column of probabilities for each class, in sorted order, or for two classes the
        probability of the second one. A DataFrame whose columns are the classes may have any order.
    decision : array-like, optional
        Likewise, scores that rank the rows but are no probabilities, for "roc_auc" and its kin.
    classes : array-like, optional
        The classes of those columns, if they are not sorted or some do not occur in `y_true`.
    metrics : str, callable, Metric or a list of them, optional
        As for :func:`evaluate`. The default is "error_rate" for classes, and otherwise "mse".
        Text counts as classes, and so do up to 20 whole numbers that recur.
    groups, time, coords, weights, ...
        The structure, as for :func:`evaluate`. It says which rows are not independent. All that
        you declare counts, unless `new` names less.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from geval import score
    >>> result = score(["cat", "dog"] * 10, ["cat", "dog"] * 10)
    >>> interval = result.interval()
    >>> result.estimate, interval.low, round(interval.high, 2)
    (0.0, 0.0, 0.16)
    """
    given = {"y_true": y_true, "y_pred": y_pred, "proba": proba, "decision": decision}
    _check_given(given | {name: structure.get(name) for name in COLUMNS}, structure)
    data = _read(y_true, structure)
    values = None if y_pred is None else _read_predictions(y_pred, data.targets)
    tables = {name: given[name] for name in ("proba", "decision") if given[name] is not None}
    labels, by_class = _read_class_columns(tables, classes, data.targets, values)
    if values is None:
        assert labels is not None
        values = labels[next(iter(by_class.values())).argmax(axis=1)]
    predicted = Predicted(values, by_class.get("proba"), by_class.get("decision"))
    has_classes = bool(tables) or (looks_like_classes(data.targets) and not has_fractions(values))
    chosen = read_metrics(metrics, data, classification=has_classes or metrics is not None)
    design, n_rows = _design(data), data.n_rows
    held_out = HeldOut(
        folds=pd.DataFrame([[0, 0, 0, n_rows]], columns=["repeat", "fold", "n_train", "n_test"]),
        rows=np.arange(n_rows),
        predicted=predicted,
        classes=labels,
        targets=data.targets,
        index=data.index,
        structure=data.structure,
        design=design,
        outputs=getattr(data.y, "columns", None),
    )
    for metric in chosen:
        check_scorable(metric, held_out)
    indexes = {n: c.index for n, c in given.items() if isinstance(c, pd.Series | pd.DataFrame)}
    result = summarize(held_out, chosen, "pooled", [*_differing_labels(indexes), *design.findings])
    announce(result.findings)
    return result


def _check_given(columns: dict[str, Any], structure: StructureKeywords) -> None:
    if columns["y_true"] is None or all(
        columns[n] is None for n in ("y_pred", "proba", "decision")
    ):
        raise ValueError("Pass `y_true` and the model's predictions, as `y_pred` or `proba`.")
    if structure.get("prediction_points") is not None:
        raise ValueError(
            "`prediction_points` shapes the splits of geval.evaluate, and `score` makes none. "
            "Leave it out; the score is for places like those in `coords`."
        )
    check_aligned(None, **columns)
    if (n_rows := count_rows(columns["y_true"], "y_true")) < 2:
        raise ValueError(f"`y_true` has {n_rows} rows, which is too few. Pass at least 2.")


def _read(y_true: Any, structure: StructureKeywords) -> Data:
    # Each row differs from all others in this stand-in for the features, so none is a duplicate.
    numbers = np.arange(count_rows(y_true))[:, None]
    try:
        return check_data(numbers, y_true, **structure)
    except ValueError as error:
        raise ValueError(str(error).replace("`y`", "`y_true`")) from None


def _read_predictions(y_pred: Any, targets: np.ndarray) -> np.ndarray:
    try:
        values = check_data(targets, y_pred).targets
    except ValueError as error:
        raise ValueError(str(error).replace("`y`", "`y_pred`")) from None
    if values.shape != targets.shape:
        raise ValueError(
            f"`y_pred` has shape {values.shape}, but `y_true` has {targets.shape}. Pass one "
            f"prediction for each true value; class probabilities go in `proba`."
        )
    kinds = {pd.api.types.infer_dtype(array.ravel()) == "string" for array in (targets, values)}
    if len(kinds) > 1:
        raise ValueError(
            f"Only one of `y_true` and `y_pred` is text, as in {list_some(targets.ravel()[:1])} "
            f"and {list_some(values.ravel()[:1])}, so they never agree. Give both the same labels."
        )
    return values


def _read_class_columns(
    tables: dict[str, Any], classes: Any, targets: np.ndarray, values: np.ndarray | None
) -> tuple[np.ndarray | None, dict[str, np.ndarray]]:
    """Return the sorted classes, and each table with a column for each of them."""
    labels, by_class = None, {}
    for name, table in tables.items():
        if targets.ndim != 1:
            raise ValueError(
                f"`{name}` needs one class for each row. Join the columns of `y_true`."
            )
        columns = _as_columns(table, name)
        seen = np.unique(targets if values is None else np.concatenate([targets, values]))
        own = seen if classes is None else np.asarray(classes)
        if classes is None and set(seen) <= set(getattr(table, "columns", [])):
            own = np.array(list(table.columns)) if table.shape[1] > 1 else seen
        elif classes is None and len(seen) == 1 and seen[0] in (0, 1):
            own = np.array([0, 1], dtype=seen.dtype)
        if not columns.shape[1] == len(own) == len(set(own)) or not set(seen) <= set(own):
            listed = "" if classes is None else f", and `classes` is {list_some(own)}"
            raise ValueError(
                f"`{name}` is for {columns.shape[1]} classes, but the labels are {list_some(seen)}"
                f"{listed}. Give it a column for each class, and list those in `classes` if some "
                f"never occur."
            )
        labels, by_class[name] = np.sort(own), columns[:, np.argsort(own)]
    return labels, by_class


def _as_columns(table: Any, name: str) -> np.ndarray:
    check_complete(table, name)
    try:
        columns = np.asarray(table, dtype=float).reshape(count_rows(table), -1)
    except (TypeError, ValueError):
        raise ValueError(
            f"`{name}` must hold numbers. Pass predicted classes as `y_pred`."
        ) from None
    is_bad = ~np.isfinite(columns) if name == "decision" else (columns < 0) | (columns > 1)
    if is_bad.any():
        row, column = np.argwhere(is_bad)[0]
        rule = "a probability lies between 0 and 1. Divide percentages by 100; other scores go in "
        raise ValueError(
            f"`{name}` is {columns[row, column]:g} in {describe_row(table, row)}, but "
            + (f"{rule}`decision`." if name == "proba" else "it must be finite. Clip it.")
        )
    if columns.shape[1] == 1:
        return np.hstack([(1 if name == "proba" else 0) - columns, columns])
    if name == "proba" and (gaps := abs(columns.sum(axis=1) - 1)).max() > _ROUNDING:
        row = int(gaps.argmax())
        raise ValueError(
            f"`proba` adds up to {format_number(columns[row].sum())} in {describe_row(table, row)}"
            f", and not to 1. Give it a column for every class; other scores go in `decision`."
        )
    return columns


def _design(data: Data) -> Design:
    structure = data.structure
    future = unsplit_future(structure)
    return Design(
        future=future,
        cv=None,
        is_default=False,
        clusters=cluster_codes(structure, future, data.n_rows),
        description=describe_unsplit(future, structure),
        other_futures={},
        reasons=[],
        findings=[
            finding for finding in [*data.findings, *faults_in_data(data, future)] if finding
        ],
    )
