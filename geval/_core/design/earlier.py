"""One period cannot show how periods differ. So the default design also tests earlier ones."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from geval._base.periods import number_periods
from geval._base.time import as_instants, as_time
from geval._core.data import Data
from geval._core.design.splits import NumberedSplit, parts_of, splits_of, with_parts
from geval.splitters import PrequentialCV

#: A model that has seen less of the time is too unlike the final one.
_FIRST_SHARE = 0.25
_MOST_PERIODS = 11


def earlier_splits(cv: Any, data: Data) -> Iterator[NumberedSplit]:
    """Yield the splits of periods as long as the last one. Each period is one "repeat"."""
    (last, *others), structure = parts_of(cv), data.structure
    times = as_time(structure.time)
    _, first_row, step_of_row = np.unique(
        as_instants(times), return_index=True, return_inverse=True
    )
    period = number_periods(structure.time, last.periods)
    end = int(step_of_row[period == period.max()].min())
    length, earliest = len(first_row) - end, max(1, int(_FIRST_SHARE * len(first_row)))
    starts = np.arange(end, earliest - 1, -length)[: _MOST_PERIODS + 1][::-1]
    if len(starts) < 2:
        return
    cv = with_parts(
        cv, [PrequentialCV(list(times[first_row[starts]]), horizon=last.horizon), *others]
    )
    if others:
        cv = copy.copy(cv)
        cv.n_repeats = 1
    try:
        for fold, (_, _, train, test) in enumerate(splits_of(cv, data, apart=True)):
            if step_of_row[test[0]] >= end:
                return
            yield NumberedSplit(
                int(np.searchsorted(starts, step_of_row[test[0]], "right")), fold, train, test
            )
    except ValueError:  # an early period has too few groups or places to be split like the last
        return
