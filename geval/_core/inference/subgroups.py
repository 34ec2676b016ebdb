"""The score in each hospital, period or subgroup."""

from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import as_columns, check_aligned, check_complete, suggest
from geval._core.fitting.held_out import HeldOut
from geval._core.inference.contributions import Tested
from geval._core.inference.unit_t import ends
from geval._core.inference.variance import TooFewUnitsError, measure


def by_label(tested: Tested, labels: Any, level: float) -> pd.DataFrame:
    """Return a row for each label that was tested."""
    columns = _read_labels(labels, tested.held_out)
    table, earlier = pd.DataFrame(columns), tested.held_out.earlier
    subgroups = table.groupby(list(table), observed=True)
    label_of_row = subgroups.ngroup().to_numpy()

    def positions(rows: np.ndarray) -> list[np.ndarray]:
        ends = np.bincount(label_of_row[rows], minlength=subgroups.ngroups).cumsum()
        return np.split(np.argsort(label_of_row[rows], kind="stable"), ends[:-1])

    now = positions(tested.held_out.rows)
    before = positions(earlier.rows if earlier else np.empty(0, dtype=int))
    is_tested = np.array([len(own) > 0 for own in now])
    rows = [
        _summarize(tested.subgroup(now[at], before[at]), level) for at in is_tested.nonzero()[0]
    ]
    result = pd.DataFrame(
        rows, index=subgroups.size().index[is_tested], columns=["n", "estimate", "low", "high"]
    )
    result.attrs = {"metric": tested.metric.name, "words": tested.metric.label, "level": level}
    return result


def _summarize(subgroup: Tested, level: float) -> tuple[int, float, float, float]:
    try:
        spread = measure([subgroup])
    except TooFewUnitsError as error:
        return len(subgroup.rows), error.score, np.nan, np.nan
    return len(subgroup.rows), spread.scores[0], *ends(subgroup, spread, level)[:2]


def _read_labels(labels: Any, held_out: HeldOut) -> dict[Any, pd.Series]:
    if isinstance(labels, str):
        declared = _declared(held_out)
        if labels not in declared:
            hint = f" {suggest(labels, declared)}" if declared else ""
            raise ValueError(
                f"labels={labels!r} was not declared for this evaluation. Pass the column itself, "
                f"with a label for each row.{hint}"
            )
        columns = declared[labels]
    else:
        check_aligned(None, y=pd.Series(0, index=held_out.index), labels=labels)
        check_complete(labels, "labels")
        columns = as_columns(labels, "labels")
    return {name: pd.Series(column).reset_index(drop=True) for name, column in columns.items()}


def _declared(held_out: HeldOut) -> dict[Any, dict[Any, Any]]:
    structure = held_out.structure
    found: dict[Any, dict[Any, Any]] = {}
    if (groups := structure.groups) is not None:
        found = {name: groups.keys(name, structure.strata) for name in groups.labels}
        found["groups"] = {k: v for name in groups.labels for k, v in found[name].items()}
    if structure.time is not None:
        found["time"] = {"time": structure.time}
    if structure.strata is not None:
        found["strata"] = {"strata": structure.strata}
    return found
