"""Splitters that train on the past and test on what came next."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from geval._base.checks import check_count
from geval._base.findings import announce, urgent
from geval._base.horizon import as_horizon, purge
from geval._base.periods import check_periods, is_frequency, number_periods
from geval._base.splitting import Split, StructuredSplitter


class TemporalSplitter(StructuredSplitter):
    """A splitter whose `groups` are times, which it cuts into periods."""

    structure = "time"
    horizon: Any = None

    def __init__(self, periods: Any, gap: int, horizon: Any, min_train_periods: int = 1) -> None:
        check_periods(periods)
        self.periods = periods
        self.gap = check_count(gap, "gap", minimum=0)
        if horizon is not None:
            as_horizon(horizon)
            self.horizon = horizon
        if isinstance(periods, Integral):
            _testable(np.arange(int(periods)), periods, gap, min_train_periods)

    def __repr__(self) -> str:
        return " ".join(super().__repr__().split()).replace(" horizon=None,", "")


class PrequentialCV(TemporalSplitter):
    """Test on each period in turn, after training on all the earlier ones.

    This is also called time-series cross-validation. Use it to see how the error has developed,
    or to learn how a model that is refitted every period would have done on average. If the
    error grows with time, that average understates the next period's error: use `OutOfSample`.

    Rows need not be sorted, and rows of equal time are never separated. Pass the times as
    ``time=`` to `geval.evaluate`, or as ``groups=`` to scikit-learn. They may be numbers, dates
    with or without a time zone, pandas periods, or text with the year first ("2024-03-31").

    Parameters
    ----------
    periods : int, str, list or None, default 8
        How to cut time into periods. A number gives that many, with about equally many rows.
        A pandas frequency such as ``"W"``, ``"MS"`` or ``"QS"`` gives calendar periods, in the
        dates' own time zone (UTC, if they have several), and a `Timedelta` gives periods of that
        length. A list gives the times at which a new period starts. None gives one period per
        distinct time.
    gap : int, default 0
        The number of periods left out between training and test rows. A period without rows is
        never tested, but it counts towards the gap.
    min_train_periods : int, default 1
        The first split trains on at least this many periods that have rows. Raise it where
        models fitted to the first few periods are too poor to be of interest.
    horizon : number, Timedelta or str, optional
        How long after its time a row's target becomes known, such as ``"90D"``. A row is left out
        of training unless its time plus the horizon lies before the first test time. Early
        periods that then have no training rows are not tested.

    Examples
    --------
    >>> from geval import PrequentialCV
    >>> years = [2021, 2020, 2022, 2020, 2021]
    >>> for train, test in PrequentialCV(periods=None).split(years, groups=years):
    ...     print(train, test)
    [1 3] [0 4]
    [0 1 3 4] [2]
    """

    def __init__(
        self, periods: Any = 8, *, gap: int = 0, min_train_periods: int = 1, horizon: Any = None
    ) -> None:
        self.min_train_periods = check_count(min_train_periods, "min_train_periods")
        super().__init__(periods, gap, horizon, min_train_periods)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits. With a horizon or calendar periods, this needs the times."""
        if isinstance(self.periods, Integral) and self.horizon is None:
            return int(self.periods) - self.gap - self.min_train_periods
        self._require_structure(groups)
        return sum(1 for _ in self.split(groups, groups=groups))

    def _split(self, n_rows: int, y: Any, groups: Any) -> Iterator[Split]:
        period_of_row = number_periods(groups, self.periods)
        tested = _testable(np.unique(period_of_row), self.periods, self.gap, self.min_train_periods)
        return purge((_split_at(period_of_row, p, self.gap) for p in tested), groups, self.horizon)


class OutOfSample(TemporalSplitter):
    """Test on the last period, after training on the earlier ones.

    This is the last split of `PrequentialCV`. Its model is nearly the final one and its test rows
    are the most recent, so under drift it is the best guide to the error just after the data
    end. The price is a noisy estimate, since one period's rows are all that is tested.

    Parameters
    ----------
    periods : int, str, list or None, default 8
        How to cut time into periods, as in `PrequentialCV`. Make a period about as long as a
        model stays in use. With one boundary, as in ``["2024-01-01"]``, all rows from then on
        are tested. A last calendar period that has barely begun gets a warning.
    gap : int, default 0
        The number of periods left out before the test period. With ``gap=1`` the model is
        tested on the period after next.
    horizon : number, Timedelta or str, optional
        How long after its time a row's target becomes known, as in `PrequentialCV`.

    Examples
    --------
    >>> from geval import OutOfSample
    >>> days = ["2024-01-05", "2024-01-20", "2024-02-11", "2024-03-02", "2024-03-30"]
    >>> next(OutOfSample("MS", gap=1).split(days, groups=days))
    (array([0, 1]), array([3, 4]))
    """

    def __init__(self, periods: Any = 8, *, gap: int = 0, horizon: Any = None) -> None:
        super().__init__(periods, gap, horizon)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits, which is 1."""
        return 1

    def _split(self, n_rows: int, y: Any, groups: Any) -> Iterator[Split]:
        period_of_row = number_periods(groups, self.periods)
        occupied, sizes = np.unique(period_of_row, return_counts=True)
        last = _testable(occupied, self.periods, self.gap)[-1]
        usual_size = np.median(sizes[:-1])
        if is_frequency(self.periods) and sizes[-1] < usual_size / 5:
            text = (
                f"With periods={self.periods!r} the last period, which is the whole test set, has "
                f"{sizes[-1]} of the usual {usual_size:.0f} rows. If it has only just begun, "
                f"drop its rows or give `periods` as a list of boundaries."
            )
            found = urgent("unfinished_period", text, "concept_drift", n_rows=int(sizes[-1]))
            announce([found])
        return purge([_split_at(period_of_row, last, self.gap)], groups, self.horizon)


def _split_at(period_of_row: np.ndarray, tested: int, gap: int) -> Split:
    return np.flatnonzero(period_of_row < tested - gap), np.flatnonzero(period_of_row == tested)


def _testable(
    occupied: np.ndarray, periods: Any, gap: int, min_train_periods: int = 1
) -> np.ndarray:
    """Return those of the sorted periods with rows that have enough others before their gap."""
    if len(occupied) < 2:
        raise ValueError(
            f"With periods={periods!r} all the rows fall into one period, but a split needs two. "
            f"Use shorter periods, or boundaries inside the range of `time`."
        )
    if len(occupied) <= min_train_periods:
        raise ValueError(
            f"min_train_periods={min_train_periods} leaves nothing to test: periods={periods!r} "
            f"gives {len(occupied)} periods with rows. Use more periods, or "
            f"min_train_periods={len(occupied) - 1} at most."
        )
    largest_gap = occupied[-1] - occupied[min_train_periods - 1] - 1
    if gap > largest_gap:
        left = "no" if min_train_periods == 1 else f"fewer than {min_train_periods} periods of"
        raise ValueError(
            f"gap={gap} leaves {left} training data: periods={periods!r} gives "
            f"{occupied[-1] - occupied[0] + 1} periods. Use more periods, or "
            f"gap={largest_gap} at most."
        )
    return occupied[occupied - gap > occupied[min_train_periods - 1]]
