"""Stratification that deals out each class on its own."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from geval._base.checks import RandomState, as_generator, check_count, encode_labels
from geval._base.paths import as_label_array, read_paths
from geval._base.splitting import Split, Splitter, splits_from_folds


class ClasswiseKFold(Splitter):
    """Stratified k-fold CV that deals out every class starting at the first fold.

    This is the stratification of the R package mlr3, and of Hornung et al.'s study of
    hierarchical classification. Use it to reproduce such results. A class's leftover rows always
    go to the first folds, so with many rare classes the folds become unequal, and the last ones
    hold only the large classes. A plain mean of the folds' scores then counts those classes too
    much. Pool the predictions, or use scikit-learn's `StratifiedKFold`, whose folds are equal.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds. At least one class must have this many rows.
    n_repeats : int, default=1
        How often to shuffle the rows and deal them out.
    random_state : int, Generator or None, default=None
        An integer gives the same splits on every call.

    Examples
    --------
    >>> from geval import ClasswiseKFold
    >>> y = list("aaaabbc")
    >>> for _, test in ClasswiseKFold(3).split(y, y):
    ...     print(sorted(y[row] for row in test))
    ['a', 'a', 'b', 'c']
    ['a', 'b']
    ['a']
    """

    def __init__(
        self, n_splits: int = 5, *, n_repeats: int = 1, random_state: RandomState = None
    ) -> None:
        self.n_splits = check_count(n_splits, "n_splits", minimum=2)
        self.n_repeats = check_count(n_repeats, "n_repeats")
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits over all repeats."""
        return self.n_splits * self.n_repeats

    def _split(self, n_rows: int, y: Any, groups: Any) -> Iterator[Split]:
        classes = _encode_classes(y)
        sizes = np.bincount(classes)
        if sizes.max() < self.n_splits:
            way_out = f"n_splits={sizes.max()}" if sizes.max() > 1 else "coarser classes"
            raise ValueError(
                f"n_splits={self.n_splits} would leave a fold empty, because the largest class in "
                f"`y` has a size of {sizes.max()}. Use {way_out}, or the unstratified KFold."
            )
        rank_in_class = np.arange(n_rows) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        rng = as_generator(self.random_state)
        for _ in range(self.n_repeats):
            fold_of_row = np.empty(n_rows, dtype=int)
            fold_of_row[np.lexsort((rng.random(n_rows), classes))] = rank_in_class % self.n_splits
            yield from splits_from_folds(fold_of_row, self.n_splits)


def _encode_classes(y: Any) -> np.ndarray:
    if y is None:
        raise ValueError("ClasswiseKFold needs each row's class, but `y` is None. Pass `y`.")
    labels = as_label_array(y, "y")
    return encode_labels(labels, "y")[0] if labels.ndim == 1 else read_paths(labels, "y", ".").codes
