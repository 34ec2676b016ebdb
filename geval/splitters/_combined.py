"""Splits whose test rows are new in several ways at once."""

import copy
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import RandomState, as_columns, as_generator, as_seed, check_count
from geval._base.splitting import Split, StructuredSplitter, seeded, structure_used

_COLUMNS = {"time": 1, "groups": 1, "coords": 2, "strata": 2}


class CombinedCV(StructuredSplitter):
    """Test on rows that several splitters all hold out, and train on rows that they all train on.

    Use it when more than one thing will be new. ``[OutOfSample(), GroupedKFold()]`` tests new
    patients in the last period. ``[GroupedKFold(), GroupedKFold()]`` tests new users on new
    items. :func:`geval.evaluate` builds it for you from ``new=``.

    There is one split for each way to take one split from every splitter, unless it has no test
    rows. A row that is new in only some of the ways is left out of that split. Two five-fold
    splitters thus make 25 splits, which each train on 64% of the rows, so the estimate is more
    pessimistic than that of one splitter.

    To scikit-learn, pass as ``groups=`` a table with each splitter's columns, in the splitters'
    order: one for times or groups, two for coordinates, and two for a stratum and its unit.
    Only the position of a column counts, and not its name, so check the order.
    ``geval.recommend(...).groups`` is that table.

    Parameters
    ----------
    splitters : list of splitters
        Two or more that split by time, groups, strata or coordinates, with one repeat each.
    n_repeats : int, default 1
        How often to draw the splits afresh.
    random_state : int, Generator or None
        Seeds the splitters that have no seed of their own. One CombinedCV gives the same splits
        on every call even without it, because scikit-learn counts them before it uses them.

    Examples
    --------
    >>> import pandas as pd
    >>> from geval import CombinedCV, GroupedKFold, OutOfSample
    >>> visits = pd.DataFrame({"year": [2023, 2023, 2024, 2024], "patient": ["ann", "bob"] * 2})
    >>> cv = CombinedCV([OutOfSample(2), GroupedKFold(2)])
    >>> for train, test in cv.split(visits, groups=visits):
    ...     print(visits.iloc[train].to_numpy(), visits.iloc[test].to_numpy())
    [[2023 'bob']] [[2024 'ann']]
    [[2023 'ann']] [[2024 'bob']]
    """

    def __init__(
        self, splitters: Sequence[Any], *, n_repeats: int = 1, random_state: RandomState = None
    ) -> None:
        if not isinstance(splitters, Sequence) or len(splitters) < 2:
            raise ValueError(
                f"splitters={splitters!r} is not allowed. Pass a list of two or more, such as "
                f"[OutOfSample(), GroupedKFold()]."
            )
        for part in splitters:
            if isinstance(part, type) or structure_used(part) is None:
                raise ValueError(
                    f"`splitters` has {part!r}, which is not a splitter by time, groups, strata or "
                    f"coordinates. Use one such as OutOfSample() or GroupedKFold()."
                )
            if getattr(part, "n_repeats", 1) > 1:
                raise ValueError(f"`splitters` has {part!r}. Give its n_repeats to CombinedCV.")
        self.splitters = list(splitters)
        self.n_repeats = check_count(n_repeats, "n_repeats")
        self.random_state = random_state
        self._spare_seed = as_seed(None)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits that have test rows. This needs `groups`."""
        return sum(1 for _ in self.split(groups if X is None else X, y, groups))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Return the positions of the training rows and the test rows of each split."""
        if groups is None:
            raise ValueError(f"CombinedCV needs each row's structure. {self._way_out()}")
        return super().split(X, y, groups)

    def _way_out(self) -> str:
        kinds = [str(structure_used(part)) for part in self.splitters]
        columns = ", then ".join(f"{_COLUMNS[kind]} for the {kind}" for kind in kinds)
        return f"Pass scikit-learn a table as `groups`, with these columns: {columns}."

    def _columns_by_part(self, groups: Any) -> list[Any]:
        columns = [
            pd.Series(c).reset_index(drop=True) for c in as_columns(groups, "groups").values()
        ]
        widths = [_COLUMNS[str(structure_used(part))] for part in self.splitters]
        if len(columns) != sum(widths):
            raise ValueError(
                f"CombinedCV needs {sum(widths)} columns, but `groups` has {len(columns)}. "
                f"{self._way_out()}"
            )
        return [
            columns[end - 1] if width == 1 else pd.concat(columns[end - width : end], axis=1)
            for width, end in zip(widths, np.cumsum(widths), strict=True)
        ]

    def _split(self, n_rows: int, y: Any, groups: Any) -> Iterator[Split]:
        rows, columns = np.arange(n_rows), self._columns_by_part(groups)
        y = None if y is None else np.asarray(y)
        # Copies, so that drawing from a generator does not change the next call's splits.
        seed, parts = copy.deepcopy((self.random_state, self.splitters))
        rng = as_generator(self._spare_seed if seed is None else seed)
        for _ in range(self.n_repeats):
            masks = [
                [_as_masks(pair, n_rows) for pair in seeded(part, as_seed(rng)).split(rows, y, own)]
                for part, own in zip(parts, columns, strict=True)
            ]
            for chosen in product(*masks):
                train, test = map(np.flatnonzero, np.logical_and.reduce(chosen))
                if not len(test):
                    continue
                if not len(train):
                    raise ValueError(
                        f"CombinedCV has no training rows for row {test[0]}: every other row "
                        f"shares something with its fold. Use more folds, or let fewer things be "
                        f"new."
                    )
                yield train, test


def _as_masks(split: Split, n_rows: int) -> np.ndarray:
    masks = np.zeros((2, n_rows), dtype=bool)
    masks[0, split[0]] = masks[1, split[1]] = True
    return masks
