"""Cross-validation that spreads each stratum of a survey over the folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import RandomState, as_columns, as_generator, encode_labels
from geval._base.groups import check_in_one_stratum, tell_apart
from geval._base.splitting import Split, splits_from_folds
from geval.splitters._grouped import WholeUnitsKFold, check_enough_groups, count_classes


class WithinStrataKFold(WholeUnitsKFold):
    """K-fold cross-validation that deals out the sampling units of each stratum in turn.

    Use it for a stratified survey: every training set then resembles the sample's design, and no
    sampling unit is cut in two. It also holds out new wards of known hospitals, with the hospitals
    as strata. A stratum with two or more units is never missing from a training set.

    Pass ``strata=`` and, if there are sampling units, ``groups=`` to :func:`geval.evaluate`. To
    scikit-learn, pass the strata as ``groups=``, or two columns: the stratum and then the unit.

    Parameters
    ----------
    n_splits : int, default 5
        The number of folds. They have about equally many units.
    n_repeats : int, default 1
        How often to deal the units afresh.
    stratify : bool, default False
        Also spread the classes of `y` over the folds, by each unit's commonest class.
    nested : bool, default False
        Whether the units' labels start anew in each stratum. Otherwise a label that occurs in two
        strata is an error.
    random_state : int, Generator or None
        An integer gives the same splits on every call.

    Examples
    --------
    >>> import numpy as np
    >>> from geval import WithinStrataKFold
    >>> design = np.array([["north", 1], ["north", 2], ["south", 1], ["south", 2]])
    >>> for train, test in WithinStrataKFold(2, nested=True).split(design, groups=design):
    ...     print(design[test, 0])
    ['north' 'south']
    ['north' 'south']
    """

    structure = "strata"

    def __init__(
        self,
        n_splits: int = 5,
        *,
        n_repeats: int = 1,
        stratify: bool = False,
        nested: bool = False,
        random_state: RandomState = None,
    ) -> None:
        super().__init__(
            n_splits, n_repeats=n_repeats, stratify=stratify, random_state=random_state
        )
        self.nested = nested

    def __repr__(self) -> str:
        return " ".join(super().__repr__().split()).replace(" nested=False,", "")

    def _split(self, n_rows: int, y: Any, groups: Any) -> Iterator[Split]:
        encoded = [encode_labels(c, "groups") for c in as_columns(groups, "groups").values()]
        strata, *units = (codes for codes, _ in encoded)
        if len(units) == 1 and not self.nested:
            of_stratum, of_unit = (labels[codes] for codes, labels in encoded)
            check_in_one_stratum(of_unit, of_stratum, "`groups`")
        if len(units) > 1:
            raise ValueError(
                f"WithinStrataKFold got {1 + len(units)} columns as `groups`. "
                f"Pass the stratum, or the stratum and then the sampling unit."
            )
        unit_of_row = pd.factorize(tell_apart(units[0], strata))[0] if units else np.arange(n_rows)
        n_units = int(unit_of_row.max()) + 1
        check_enough_groups(self.n_splits, n_units)
        stratum_of_unit = np.empty(n_units, dtype=int)
        stratum_of_unit[unit_of_row] = strata
        main_class = count_classes(unit_of_row, y).argmax(1) if self.stratify else np.zeros(n_units)
        rng = as_generator(self.random_state)
        for _ in range(self.n_repeats):
            place_of_stratum = rng.permutation(strata.max() + 1)
            order = np.lexsort((rng.random(n_units), main_class, place_of_stratum[stratum_of_unit]))
            fold_of_unit = np.empty(n_units, dtype=int)
            fold_of_unit[order] = np.arange(n_units) % self.n_splits
            yield from splits_from_folds(fold_of_unit[unit_of_row], self.n_splits)
