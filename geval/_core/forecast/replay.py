"""Replay the past: fit a model before each period, and test it on that period and all later."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geval._base.checks import as_seed
from geval._base.horizon import known_from
from geval._base.periods import check_periods, number_periods
from geval._base.splitting import seeded
from geval._base.time import as_instants, as_time
from geval._core.design.splits import parts_of, splits_of
from geval._core.fitting.engine import Engine, Task
from geval._core.forecast.history import History
from geval.splitters import CombinedCV

PERIODS, ROWS_PER_PERIOD = 16, 5
FEWEST_TESTED, MOST_PERIODS = 3, 100


class Replay(NamedTuple):
    history: History
    n_rows: np.ndarray
    """The number of rows in each tested period."""
    starts: np.ndarray
    """The first time of each tested period."""
    oldest: tuple[np.ndarray, np.ndarray]
    """The times and the losses of all the rows that the oldest model predicted."""


def cut_into_periods(time: Any, periods: Any) -> np.ndarray:
    """Return each row's period, counting those that have rows from 0."""
    if isinstance(periods, str) and periods == "auto":
        n_times, fewest = as_time(time).nunique(), FEWEST_TESTED + 1
        periods = min(PERIODS, n_times, len(time) // ROWS_PER_PERIOD)
        if periods < fewest:
            raise ValueError(
                f"A forecast needs at least {fewest} distinct times and {fewest * ROWS_PER_PERIOD} "
                f"rows, but `time` has {n_times} and {len(time)}. Use geval.evaluate, which gives "
                f"the last period's error."
            )
    check_periods(periods)
    occupied, period_of_row = np.unique(number_periods(time, periods), return_inverse=True)
    if not FEWEST_TESTED < len(occupied) <= min(MOST_PERIODS, len(time) // 2):
        raise ValueError(
            f"periods={periods!r} gives {len(occupied)} periods with rows, but a forecast takes "
            f"{FEWEST_TESTED + 1} to {MOST_PERIODS}, with two rows or more on average. Change "
            f"their length, or leave `periods` out."
        )
    return period_of_row


def replay(engine: Engine, times: np.ndarray, period: np.ndarray, *, seed: int | None) -> Replay:
    data, (metric,) = engine.data, engine.metrics
    folds = list(_other_folds(engine, seed))
    usable_from = _first_usable_period(engine, period)
    first = _first_tested(engine, usable_from, period, folds)
    tested = range(first, period.max() + 1)
    plan = [(p, train, test) for p in tested for train, test in folds if period[test].max() >= p]
    tasks = (
        Task(train[usable_from[train] <= p], test[period[test] >= p], f"the fit for period {p}", i)
        for i, (p, train, test) in enumerate(plan)
    )
    weights = np.ones(data.n_rows) if data.structure.weights is None else data.structure.weights
    column, n = period - first, len(tested)
    sums, one_step, oldest = np.zeros((n, n)), np.zeros(data.n_rows), np.zeros(data.n_rows)
    for (p, *_), (rows, fitted) in zip(plan, engine.run(tasks), strict=True):
        predicted = fitted["model"].predicted.for_metric(metric)
        losses = metric.by_row(data.target.values[rows], predicted)
        if not np.all(np.isfinite(losses) & (losses >= 0)):
            raise ValueError(
                f"The metric {metric.name!r} gave a negative or infinite loss, and a forecast "
                f"works with ratios of errors. Use a loss whose best value is 0."
            )
        sums[p - first] += np.bincount(column[rows], weights[rows] * losses, minlength=n)
        is_next = period[rows] == p
        one_step[rows[is_next]] = losses[is_next]
        if p == first:
            oldest[rows] = losses
    if not one_step.any():
        raise ValueError(
            f"No model had any loss in the period after it was fitted, so {metric.name!r} has no "
            f"course to continue. Check that `X` does not give the target away. For a classifier, "
            f"use metric='brier'."
        )

    rows = np.flatnonzero(column >= 0)
    column, weights = column[rows], weights[rows]
    totals = np.bincount(column, weights)
    means = np.where(np.tri(n, k=-1), np.nan, sums / totals)
    level = np.diagonal(means)[column]
    influence = weights * (one_step[rows] - level) / totals[column]
    relative = np.divide(influence, n * level, out=np.zeros(len(rows)), where=level > 0)
    history = History(
        times=np.bincount(column, weights * times[rows]) / totals,
        trained_until=np.array([times[usable_from <= p].max() for p in tested]),
        losses=means,
        variances=_variances(influence, column, _units(engine, period)[rows]),
        sizes=totals**2 / np.bincount(column, weights**2),
        end=times.max(),
        untested=first,
        shared_variance=sum(
            _variances(relative, np.zeros_like(column), clusters[rows])[0]
            for clusters in engine.design.clusters
        ),
    )
    starts = pd.Series(times[rows]).groupby(column).min().to_numpy()
    return Replay(history, np.bincount(column), starts, (times[rows], oldest[rows]))


def _other_folds(engine: Engine, seed: int | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the splits for whatever is new besides the time. If nothing is, all rows take part."""
    data, (_, *others) = engine.data, parts_of(engine.design.cv)
    if not others:
        yield np.arange(data.n_rows), np.arange(data.n_rows)
        return
    cv = seeded(CombinedCV(others) if others[1:] else others[0], as_seed(seed))
    timeless = replace(data, structure=replace(data.structure, horizon=None))
    for split in splits_of(cv, timeless, apart=True):
        yield split.train, split.test


def _first_usable_period(engine: Engine, period: np.ndarray) -> np.ndarray:
    """Return for each row the first period that begins after its target has become known."""
    structure = engine.data.structure
    if structure.horizon is None:
        return period + 1
    starts = pd.Series(as_instants(as_time(structure.time))).groupby(period).min().to_numpy()
    return np.searchsorted(starts, known_from(structure.time, structure.horizon), side="right")


def _first_tested(
    engine: Engine,
    usable_from: np.ndarray,
    period: np.ndarray,
    folds: list[tuple[np.ndarray, np.ndarray]],
) -> int:
    """Wait until every fold has rows to learn from, and about an eighth of all targets is known."""
    labels, n_periods = engine.data.target.strata, period.max() + 1
    share = max(1, n_periods // 8)
    first = int(np.median(usable_from[period == share - 1]))
    for train, _ in folds:
        in_order = train[np.argsort(usable_from[train], kind="stable")]
        if labels is not None:  # most classifiers need two classes
            in_order = in_order[labels[in_order] != labels[in_order[0]]]
        first = max(first, usable_from[in_order].min(initial=n_periods))
    if n_periods - first < FEWEST_TESTED:
        raise ValueError(
            f"Only the last {n_periods - first} of {n_periods} periods have training rows before "
            f"them{'' if labels is None else ' from two classes'}, and a forecast needs "
            f"{FEWEST_TESTED}. Use more `periods`, check `horizon`, or use geval.evaluate."
        )
    return int(first)


def _units(engine: Engine, period: np.ndarray) -> np.ndarray:
    """Return what varies independently from one period to the next.

    A short-lived group is one such unit. A lasting group moves all periods alike, so it is not.
    """
    groups, rows = engine.data.structure.groups, np.arange(len(period))
    for name in groups.labels if groups else []:
        assert groups is not None
        codes = groups.codes(name)
        is_brief = pd.Series(period).groupby(codes).transform("nunique").to_numpy() <= 2
        units = np.where(is_brief, len(period) + codes, np.arange(len(period)))
        rows = min(rows, units, key=lambda labels: len(np.unique(labels)))
    return rows


def _variances(influence: np.ndarray, part: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Return the variance of each part's sum of `influence`, from the sums of its units."""
    cell, cells = pd.factorize(unit * (part.max() + 1) + part)
    part_of_cell = cells % (part.max() + 1)
    counts = np.bincount(part_of_cell)
    squares = np.bincount(part_of_cell, np.bincount(cell, influence) ** 2)
    return squares * counts / np.maximum(counts - 1, 1)
