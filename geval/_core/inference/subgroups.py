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
    table = pd.DataFrame(columns).iloc[tested.held_out.rows].reset_index(drop=True)
    subgroups = table.groupby(list(table), observed=True)
    sizes = subgroups.size()
    order = np.argsort(subgroups.ngroup().to_numpy(), kind="stable")
    rows = [
        _summarize(tested.subgroup(positions), level)
        for positions in np.split(order, sizes.cumsum().to_numpy()[:-1])
    ]
    result = pd.DataFrame(rows, index=sizes.index, columns=["n", "estimate", "low", "high"])
    result.attrs = {"metric": tested.metric.name, "words": tested.metric.label, "level": level}
    return result


def _summarize(subgroup: Tested, level: float) -> tuple[int, float, float, float]:
    try:
        spread = measure([subgroup])
    except TooFewUnitsError as error:
        return len(subgroup.rows), error.score, np.nan, np.nan
    return len(subgroup.rows), spread.scores[0], *ends(subgroup, spread, 0, level)[:2]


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
        # A label that starts anew in each outer group or stratum needs that one beside it.
        for name, labels in groups.labels.items():
            outer = [groups.numbered_within[name]] if name in groups.numbered_within else []
            found[name] = {other: groups.labels[other] for other in outer} | {name: labels}
            if len(pd.DataFrame(found[name]).drop_duplicates()) < groups.count(name):
                found[name] = {"strata": structure.strata} | found[name]
        found["groups"] = {k: v for name in groups.labels for k, v in found[name].items()}
    if structure.time is not None:
        found["time"] = {"time": structure.time}
    if structure.strata is not None:
        found["strata"] = {"strata": structure.strata}
    return found
