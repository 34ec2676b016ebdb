"""Read one or several columns of groups, and work out which lie inside which."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import as_columns, encode_labels


@dataclass(frozen=True)
class Groups:
    """Each row's group, in each of the columns."""

    #: The user's own labels, by column.
    labels: dict[Any, np.ndarray]
    #: The same, except that a label reused in several outer groups or strata is told apart.
    ids: dict[Any, np.ndarray]
    #: For each column, the columns that it is nested in, from the finest to the coarsest.
    parents: dict[Any, list[Any]]
    #: For each column, what tells equal labels apart: other columns, or None for the strata.
    numbered_within: dict[Any, list[Any]]

    def outermost(self, names: Iterable[Any] | None = None) -> list[Any]:
        """Return those of the columns that lie inside none of the others. Several are crossed."""
        chosen = set(self.ids if names is None else names)
        return [name for name in self.ids if name in chosen and not chosen & {*self.parents[name]}]

    def compared_within(self, new: Iterable[Any], metric: str) -> Any:
        """Return the one column within whose groups a metric compares rows."""
        only, *others = list(new) or self.outermost()
        if others:
            raise ValueError(
                f"The metric {metric!r} compares the rows of one group, but that could be a group "
                f"of {only!r} or of {others[0]!r}. Name one of these columns in `new`."
            )
        return only

    def codes(self, name: Any) -> np.ndarray:
        """Number a column's groups from 0, in order of first appearance."""
        return pd.factorize(self.ids[name])[0]

    def keys(self, name: Any, strata: np.ndarray | None) -> dict[Any, np.ndarray]:
        """Return the columns that together name a group, from the outermost to its own."""
        names = [*self.numbered_within[name], name]
        return {"strata" if n is None else n: self.labels.get(n, strata) for n in names}  # type: ignore[misc]

    def count(self, name: Any) -> int:
        return len(pd.unique(self.ids[name]))

    def __getitem__(self, rows: np.ndarray) -> "Groups":
        labels = {name: column[rows] for name, column in self.labels.items()}
        return replace(self, labels=labels, ids={name: ids[rows] for name, ids in self.ids.items()})


def read_groups(groups: Any, strata: np.ndarray | None = None, *, nested: bool = False) -> Groups:
    """Equal labels are one group. With `nested`, they start anew in the strata and to the left."""
    columns = as_columns(groups, "groups")
    labels = {}
    for name, column in columns.items():
        codes, distinct = encode_labels(
            column, "groups" if len(columns) == 1 else f"groups[{name!r}]"
        )
        labels[name] = distinct[codes]
    ids, numbered_within, outer, key = {}, {}, strata, [None] * (strata is not None)
    for name, own in labels.items():
        ids[name] = tell_apart(own, outer) if nested and outer is not None else own
        numbered_within[name] = [] if ids[name] is own else key
        outer, key = ids[name], [*numbered_within[name], name]
        if strata is not None:
            check_in_one_stratum(ids[name], strata, "`groups`" if len(labels) == 1 else repr(name))
    parents: dict[Any, list[Any]] = {name: [] for name in ids}
    for first, second in combinations(ids, 2):
        if _is_inside(ids[second], ids[first]):
            parents[second].append(first)
        elif _is_inside(ids[first], ids[second]):
            parents[first].append(second)
    for names in parents.values():
        names.sort(key=lambda name: -len(pd.unique(ids[name])))
    return Groups(labels, ids, parents, numbered_within)


def check_in_one_stratum(units: np.ndarray, strata: np.ndarray, name: str) -> None:
    if _is_inside(units, strata):
        return
    pairs = pd.DataFrame({"unit": units, "stratum": strata}).drop_duplicates()
    unit = pairs["unit"][pairs["unit"].duplicated()].tolist()[0]
    first, second = pairs["stratum"][pairs["unit"] == unit].tolist()[:2]
    raise ValueError(
        f"The group {unit!r} of {name} lies in the strata {first!r} and {second!r}. If the labels "
        f"start anew in each stratum, pass nested=True. If it is the same group in both, as with a "
        f"patient in two waves, leave `strata` out: a sampling unit has one stratum."
    )


def tell_apart(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Return `inner` with a label of its own for each outer group that a label occurs in."""
    return inner if _is_inside(inner, outer) else _pair_codes(inner, outer)


def _pair_codes(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    return pd.factorize(pd.factorize(outer)[0] * len(inner) + pd.factorize(inner)[0])[0]


def _is_inside(inner: np.ndarray, outer: np.ndarray) -> bool:
    return bool(_pair_codes(inner, outer).max() + 1 == len(pd.unique(inner)))
