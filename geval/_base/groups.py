"""Read one or several columns of groups, and work out which lie inside which."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import as_columns, encode_labels

# If every hospital has the wards 1 and 2, the table looks just like users by items. We take the
# columns as nested if the inner one has too few labels to be worth crossed folds. The bar is higher
# for a column that comes before the outer one, since people list the outer one first.
_MOST_REUSED_LABELS, _MOST_REUSED_LABELS_IF_FIRST = 4, 2
_SERIAL_LABEL = r"\D*\d+(?:\.0)?|(?:.*[ _-])?[A-Za-z]"  # 2, "W2", "b" or "ward B", but no real name


@dataclass(frozen=True)
class Groups:
    """Each row's group, in each of the columns."""

    #: The user's own labels, by column.
    labels: dict[Any, np.ndarray]
    #: The same, except that a label reused in several outer groups or strata is told apart.
    ids: dict[Any, np.ndarray]
    #: For each column, the columns that it is nested in, from the finest to the coarsest.
    parents: dict[Any, list[Any]]
    #: For a column that we took to be numbered anew within another, that other.
    numbered_within: dict[Any, Any]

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

    def count(self, name: Any) -> int:
        return len(pd.unique(self.ids[name]))

    def __getitem__(self, rows: np.ndarray) -> "Groups":
        labels = {name: column[rows] for name, column in self.labels.items()}
        return replace(self, labels=labels, ids={name: ids[rows] for name, ids in self.ids.items()})


def read_groups(groups: Any, strata: np.ndarray | None = None) -> Groups:
    columns = as_columns(groups, "groups")
    labels = {}
    for name, column in columns.items():
        codes, distinct = encode_labels(
            column, "groups" if len(columns) == 1 else f"groups[{name!r}]"
        )
        labels[name] = distinct[codes]
    ids = {name: own if strata is None else tell_apart(own, strata) for name, own in labels.items()}
    numbered_within = _find_reused_labels(ids)
    parents: dict[Any, list[Any]] = {name: [] for name in ids}
    for first, second in combinations(ids, 2):
        if _is_inside(ids[second], ids[first]):
            parents[second].append(first)
        elif _is_inside(ids[first], ids[second]):
            parents[first].append(second)
    for outer in parents.values():
        outer.sort(key=lambda name: -len(pd.unique(ids[name])))
    return Groups(labels, ids, parents, numbered_within)


def tell_apart(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Return `inner` with a label of its own for each outer group that a label occurs in."""
    return inner if _is_inside(inner, outer) else _pair_codes(inner, outer)


def _pair_codes(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    return pd.factorize(pd.factorize(outer)[0] * len(inner) + pd.factorize(inner)[0])[0]


def _is_inside(inner: np.ndarray, outer: np.ndarray) -> bool:
    return bool(_pair_codes(inner, outer).max() + 1 == len(pd.unique(inner)))


def _find_reused_labels(ids: dict[Any, np.ndarray]) -> dict[Any, Any]:
    """Return the columns that are numbered anew within another, and tell their `ids` apart."""
    names, found = list(ids), {}
    searches = [(name, names[:at], _MOST_REUSED_LABELS) for at, name in enumerate(names)]
    searches += [
        (name, names[at + 1 :], _MOST_REUSED_LABELS_IF_FIRST) for at, name in enumerate(names)
    ]
    for inner, others, most in searches:
        if outers := [outer for outer in others if _restarts(ids[inner], ids[outer], most)]:
            found[inner] = max(outers, key=lambda name: len(pd.unique(ids[name])))
            ids[inner] = _pair_codes(ids[inner], ids[found[inner]])
    return found


def _restarts(inner: np.ndarray, outer: np.ndarray, most_labels: int) -> bool:
    """Tell whether each outer group has the first few of the inner labels, as in 1, 2, 3, 1, 2."""
    if _is_inside(inner, outer) or _is_inside(outer, inner):
        return False
    rank, labels = pd.factorize(inner, sort=True)
    if not pd.Series(labels).astype(str).str.fullmatch(_SERIAL_LABEL).all():
        return False
    ranks = pd.Series(rank).groupby(pd.factorize(outer)[0])
    counts = ranks.nunique()
    is_ragged = (counts < len(labels)).sum() > 1
    return bool((counts == ranks.max() + 1).all() and (is_ragged or len(labels) <= most_labels))
