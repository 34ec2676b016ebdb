"""Find rows that are copies of each other, and not equal by chance."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import pdtrc

from geval._base.paths import first_rows

# Related features coincide more often than independent ones, so chance gets a wide margin.
_MARGIN, _LEVEL = 10, 0.001
_MANY_VALUES = 20
#: With more rows for each distinct one, a column must be a measurement to tell of copies.
_MOST_FOR_A_COUNT, _MOST_FOR_A_PATTERN = 3, 5


def find_copies(X: Any, targets: np.ndarray, times: Any = None) -> np.ndarray | None:
    """Return a number for each row that its copies share, or None if there are no copies.

    A row that recurs at another time is a new observation, and no copy.
    """
    n_rows, outputs = len(targets), list(targets.reshape(len(targets), -1).T)
    try:
        features = [*_columns(X), *([] if times is None else [np.asarray(times)])]
        if features and _all_differ(features[0]):
            return None
        by_features = _number_rows(features, np.zeros(n_rows, dtype=np.int64))
        codes = _number_rows(outputs, by_features)
        is_copied = codes[-1] < n_rows - 1 and _beyond_chance(codes, by_features, outputs, features)
    except TypeError:  # cells that cannot be compared, such as dictionaries
        return None
    return codes if is_copied else None


def _all_differ(column: np.ndarray) -> bool:
    """One measurement usually settles it, and sorting is much quicker than numbering."""
    if column.dtype.kind not in "fiu":
        return False
    ordered = np.sort(column)
    return bool((ordered[1:] > ordered[:-1]).all())


def _beyond_chance(
    codes: np.ndarray, by_features: np.ndarray, outputs: list[Any], features: list[Any]
) -> bool:
    n_rows, n_distinct = len(codes), int(codes.max()) + 1
    all_pairs, pairs, chances = n_rows * (n_rows - 1) / 2, _equal_pairs(codes), []
    for column in [*outputs, *features]:
        own, values = pd.factorize(column, use_na_sentinel=False)
        chances.append(_equal_pairs(own) / all_pairs)
        # A measurement that is equal only where the whole row is equal does not repeat by chance.
        is_fine = values.dtype.kind == "f" and np.mean(np.round(values, 3) != values) > 0.5
        is_rare = is_fine or n_rows <= _MOST_FOR_A_COUNT * n_distinct
        if len(values) == n_distinct >= _MANY_VALUES and is_rare:
            return True
    # Equal features with different targets show how often the features recur by themselves.
    same_target = min(float(np.prod(chances[: len(outputs)])), 1 - 1e-9)
    recurring = (_equal_pairs(by_features) - pairs) * same_target / (1 - same_target)
    expected = _MARGIN * max(all_pairs * float(np.prod(chances)), recurring)
    return n_rows <= _MOST_FOR_A_PATTERN * n_distinct and bool(pdtrc(pairs - 1, expected) < _LEVEL)


def _columns(X: Any) -> Iterator[np.ndarray]:
    if sparse.issparse(X):
        matrix = sparse.csr_array(X).sorted_indices()
        rows = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
        contents = [matrix.indices[r].tobytes() + matrix.data[r].tobytes() for r in rows]
        yield np.array(contents, dtype=object)
    elif isinstance(X, pd.DataFrame):
        yield from (np.asarray(column) for _, column in X.items())
    else:
        try:
            values = np.asarray(X, dtype=object if isinstance(X, list) else None)
        except ValueError:
            raise TypeError("The rows have different shapes.") from None
        table = values.reshape(len(values), -1)
        yield from (
            table.T if table.dtype != object else _columns(pd.DataFrame(table).infer_objects())
        )


def _number_rows(columns: Iterable[np.ndarray], codes: np.ndarray) -> np.ndarray:
    """Tell apart, in order of first appearance, the rows of equal `codes` that differ."""
    later = first = None
    for column in columns:
        if codes[-1] == len(codes) - 1:
            break  # all rows differ already
        if first is None:
            first = first_rows(codes)[codes]
            later = np.flatnonzero(first != np.arange(len(codes)))
            first = first[later]
        # Comparing is far quicker than numbering, and after a few columns it is all that is needed.
        if column.dtype == object or not np.array_equal(column[later], column[first]):
            own, values = pd.factorize(column, use_na_sentinel=False)
            codes, first = pd.factorize(codes * len(values) + own)[0], None
    return codes


def _equal_pairs(codes: np.ndarray) -> float:
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1) / 2)
