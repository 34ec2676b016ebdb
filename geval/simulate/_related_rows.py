"""One prediction problem under every structure, for judging intervals and comparisons."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri
from scipy.stats import qmc

from geval._base.checks import RandomState, as_generator, check_choice, check_count

TASKS = ("regression", "classification", "heavy_tails", "rare_class")
#: Two sets of three features that are equally useful.
SLOPES = np.tile([0.8, -0.5, 0.3], 2)
N_COLUMNS = len(SLOPES) + 1  # the last is the noise
THRESHOLDS = {"classification": 0.0, "rare_class": float(ndtri(0.9) * np.sqrt(1 + SLOPES @ SLOPES))}
FIELD_RANGE = 0.1
#: The share of each column's variance that a hospital's or a period's rows have in common.
IN_HOSPITALS = np.array([0.85] * len(SLOPES) + [0.1])
IN_PERIODS = np.array([0.0] * len(SLOPES) + [0.5])
_FUTURE_CLUSTERS = 128


class _Future(NamedTuple):
    """The rows that the true error averages over. Their targets scatter normally about `mean`."""

    X: np.ndarray
    mean: np.ndarray
    spread: float


class _Layout(NamedTuple):
    """The part of each column that related rows share, and the keywords that say which they are."""

    shared: np.ndarray
    structure: dict[str, Any]
    shared_at_points: np.ndarray | None = None
    #: The share of each column's variance that is shared.
    shares: float | np.ndarray = 0.5


@dataclass(frozen=True, repr=False)
class RelatedRows:
    """A data set from :func:`related_rows`, which knows the true score of any model.

    Attributes
    ----------
    X, y : ndarray
        Six features, and the target.
    structure : dict
        The keywords that describe the data, as in ``geval.evaluate(model, X, y, **structure)``.
    task : str
    """

    X: np.ndarray
    y: np.ndarray
    structure: dict[str, Any]
    task: str
    _future: _Future = field(kw_only=True)
    _shares: float | np.ndarray = field(kw_only=True)

    def __repr__(self) -> str:
        return f"RelatedRows({len(self.y)} rows, task={self.task!r}, {list(self.structure)})"

    def true_error(self, model: Any) -> float:
        """Return a fitted model's mean squared error, or its error rate, on future rows."""
        X, mean, spread = self._future
        if self.task in THRESHOLDS:
            return float(np.mean(np.abs(model.predict(X) - self._chances(self._future))))
        return float(np.mean((model.predict(X) - mean) ** 2) + spread**2)

    def true_brier(self, model: Any) -> float:
        """Return a fitted classifier's Brier score on future rows."""
        chances, said = self._chances(self._future), model.predict_proba(self._future.X)[:, 1]
        return float(np.mean((said - chances) ** 2 + chances * (1 - chances)))

    def true_auc(self, model: Any, *, within_groups: bool = False) -> float:
        """Return a fitted classifier's AUC on future rows, or on pairs from one new unit."""
        future, n_sets = self._future, 1
        if within_groups:
            if np.ndim(self._shares) == 0:
                raise ValueError("within_groups=True needs kind='hospitals' or kind='periods'.")
            future, n_sets = _future_in_clusters(self._shares), _FUTURE_CLUSTERS
        said, chances = model.predict_proba(future.X)[:, 1], self._chances(future)
        in_order = n_pairs = 0.0
        for values, ill in zip(np.split(said, n_sets), np.split(chances, n_sets), strict=True):
            ranks, with_itself = np.unique(values, return_inverse=True)[1], ill @ (1 - ill)
            ones, zeros = np.bincount(ranks, ill), np.bincount(ranks, 1 - ill)
            in_order += ones @ (zeros.cumsum() - zeros / 2) - with_itself / 2
            n_pairs += ones.sum() * zeros.sum() - with_itself
        return float(in_order / n_pairs)

    def _chances(self, future: _Future) -> np.ndarray:
        check_choice(self.task, "`task` for a score of probabilities", THRESHOLDS)
        return ndtr((future.mean - THRESHOLDS[self.task]) / future.spread)


def related_rows(
    kind: str = "rows",
    n: int = 400,
    *,
    n_units: int = 20,
    task: str = "regression",
    random_state: RandomState = None,
) -> RelatedRows:
    """Draw six normal features and a linear target, with one kind of dependence between the rows.

    Half of the variance of each feature and of the noise is shared with related rows. The first
    three features are as useful as the last three, so a learner has the same expected error on
    either set.

    Parameters
    ----------
    kind : str, default="rows"
        How the rows depend on each other:

        ================== ===================================================================
        "rows"             Independent rows.
        "clusters"         `n_units` clusters of equal size.
        "unequal_clusters" The k-th largest cluster has 1/k of the rows of the largest.
        "hospitals"        Equal clusters that share 85% of the variance of the features and 10%
                           of the noise, so the AUC is lower within one than over all.
        "crossed"          `n_units` users and as many items, paired at random.
        "weights"          Independent rows; those with much noise are sampled more often.
        "survey"           `n_units` sampling units, two in each stratum, with unequal weights.
        "series"           The shared part is autoregressive, and lasts ``n / n_units`` steps.
        "periods"          `n_units` distinct times with equally many rows. Each time has a random
                           shock, which is half of the noise. The features are independent.
        "space"            Points all over a square, a tenth of whose side is the range of the
                           shared part. The future is another region.
        "clumps"           The same, with the points in `n_units` clumps.
        "map"              Points in clumps, and the future is the whole of the same square.
        ================== ===================================================================
    n : int, default=400
        The number of rows.
    n_units : int, default=20
    task : {"regression", "classification", "heavy_tails", "rare_class"}
        The noise has variance 1. With "heavy_tails" it follows Student's t with 3 degrees of
        freedom. "classification" cuts the target at its median, and "rare_class" so that 10% of
        the rows are of class 1.
    random_state : int or Generator, optional

    Examples
    --------
    >>> from geval.simulate import related_rows
    >>> data = related_rows("survey", 200, random_state=0)
    >>> data.X.shape, list(data.structure)
    ((200, 6), ['groups', 'strata', 'weights'])
    """
    check_choice(kind, "`kind`", _LAYOUTS)
    check_choice(task, "`task`", TASKS)
    if check_count(n_units, "n_units", minimum=2) > check_count(n, "n"):
        raise ValueError(f"n_units={n_units} exceeds n={n}. Use at most {n}.")
    rng = as_generator(random_state)
    layout = _LAYOUTS[kind](n, n_units, rng)
    own = rng.standard_normal((n, N_COLUMNS))
    columns = np.sqrt(layout.shares) * layout.shared + np.sqrt(1 - layout.shares) * own
    X, noise = columns[:, :-1], columns[:, -1]
    if task == "heavy_tails":
        noise = noise / np.sqrt(rng.chisquare(3, n))
    y = X @ SLOPES + noise
    if task in THRESHOLDS:
        y = (y > THRESHOLDS[task]).astype(int)
    return RelatedRows(
        X, y, layout.structure, task, _future=_future(layout, task), _shares=layout.shares
    )


def _future(layout: _Layout, task: str) -> _Future:
    X, shared = _normal_points(), layout.shared_at_points
    if shared is None:
        return _Future(X, X @ SLOPES, 1.0)
    if task == "heavy_tails":
        raise ValueError("kind='map' has no task 'heavy_tails'. Use task='regression'.")
    shared = np.resize(shared, (len(X), N_COLUMNS)) / np.sqrt(2)
    X = shared[:, :-1] + X / np.sqrt(2)
    return _Future(X, X @ SLOPES + shared[:, -1], np.sqrt(0.5))


def _future_in_clusters(shares: float | np.ndarray) -> _Future:
    points, each = np.tile(_normal_points(), (2, 1)), np.broadcast_to(shares, N_COLUMNS)
    shared = (np.sqrt(each) * _cluster_effects()).repeat(len(points) // _FUTURE_CLUSTERS, axis=0)
    X = shared[:, :-1] + np.sqrt(1 - each[:-1]) * points
    return _Future(X, X @ SLOPES + shared[:, -1], float(np.sqrt(1 - each[-1])))


@cache
def _cluster_effects() -> np.ndarray:
    return ndtri(qmc.Sobol(N_COLUMNS, seed=1).random(_FUTURE_CLUSTERS))


@cache
def _normal_points() -> np.ndarray:
    return ndtri(qmc.Sobol(len(SLOPES), seed=0).random_base2(12))


def _effects(n: int, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_normal((n, N_COLUMNS))


def _rows(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    return _Layout(_effects(n, rng), {})


def _clusters(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    groups = np.arange(n) * n_units // n
    return _Layout(_effects(n_units, rng)[groups], {"groups": groups})


def _hospitals(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    return _clusters(n, n_units, rng)._replace(shares=IN_HOSPITALS)


def _unequal_clusters(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    shares = 1 / np.arange(1, n_units + 1)
    groups = np.repeat(np.arange(n_units), 1 + rng.multinomial(n - n_units, shares / shares.sum()))
    return _Layout(_effects(n_units, rng)[groups], {"groups": groups})


def _crossed(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    users = np.arange(n) * n_units // n
    items = rng.permutation(users)
    shared = (_effects(n_units, rng)[users] + _effects(n_units, rng)[items]) / np.sqrt(2)
    return _Layout(shared, {"groups": pd.DataFrame({"user": users, "item": items})})


def _by_size_of_noise(
    strata: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw an effect and its weight for each entry. Later strata are smaller, and more noisy."""
    shares = np.geomspace(5, 1, strata.max() + 1)
    shares /= shares.sum()
    quantiles = shares.cumsum()[strata] - shares[strata] * rng.random(len(strata))
    effects = _effects(len(strata), rng)
    effects[:, -1] = np.sign(effects[:, -1]) * ndtri((1 + quantiles) / 2)
    return effects, 1000 * (shares * len(strata) / np.bincount(strata))[strata]


def _weights(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    effects, weights = _by_size_of_noise(rng.integers(2, size=n), rng)
    return _Layout(effects, {"weights": weights * rng.lognormal(0, 0.5, n)})


def _survey(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    groups = np.arange(n) * n_units // n
    strata = np.minimum(np.arange(n_units) // 2, n_units // 2 - 1)
    effects, weights = _by_size_of_noise(strata, rng)
    weights = (weights / np.bincount(groups))[groups] * rng.lognormal(0, 0.5, n)
    structure = {"groups": groups, "strata": strata[groups], "weights": weights}
    return _Layout(effects[groups], structure)


def _series(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    # The mean of such a series varies as that of `n_units` independent values.
    memory = (n - n_units) / (n + n_units)
    shocks = _effects(n, rng)
    shocks[1:] *= np.sqrt(1 - memory**2)
    return _Layout(lfilter([1], [1, -memory], shocks, axis=0), {"time": np.arange(n)})


def _periods(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    shared, structure, *_ = _clusters(n, n_units, rng)
    return _Layout(shared, {"time": structure["groups"]}, shares=IN_PERIODS)


def _fields(points: np.ndarray, rng: np.random.Generator, n_waves: int = 100) -> np.ndarray:
    """Return sums of random waves, whose correlation at distance d is exp(-(d / range)²)."""
    angles = points @ rng.normal(0, np.sqrt(2) / FIELD_RANGE, (2, n_waves))
    waves = np.cos(angles + rng.uniform(0, 2 * np.pi, n_waves))
    return waves @ _effects(n_waves, rng) * np.sqrt(2 / n_waves)


def _in_clumps(n: int, n_units: int, rng: np.random.Generator) -> np.ndarray:
    return rng.random((n_units, 2))[np.arange(n) % n_units] + rng.normal(0, 0.02, (n, 2))


def _space(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    coords = rng.random((n, 2))
    return _Layout(_fields(coords, rng), {"coords": coords})


def _clumps(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    coords = _in_clumps(n, n_units, rng)
    return _Layout(_fields(coords, rng), {"coords": coords})


def _map(n: int, n_units: int, rng: np.random.Generator) -> _Layout:
    coords, points = _in_clumps(n, n_units, rng), (np.indices((16, 16)).reshape(2, -1).T + 0.5) / 16
    shared = _fields(np.vstack([coords, points]), rng)
    return _Layout(shared[:n], {"coords": coords, "prediction_points": points}, shared[n:])


_LAYOUTS: dict[str, Callable[[int, int, np.random.Generator], _Layout]] = {
    "rows": _rows,
    "clusters": _clusters,
    "unequal_clusters": _unequal_clusters,
    "hospitals": _hospitals,
    "crossed": _crossed,
    "weights": _weights,
    "survey": _survey,
    "series": _series,
    "periods": _periods,
    "space": _space,
    "clumps": _clumps,
    "map": _map,
}
