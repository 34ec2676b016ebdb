"""What the bootstrap's repeated rows do to nearest neighbours that are tuned by an inner CV."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold, ShuffleSplit

from geval._base.checks import as_seed
from geval._base.splitting import Split
from geval.simulate import spirals
from geval.splitters import Bootstrap, GroupedKFold
from geval.studies._study import Row, Setting, Study, grid

NOISE, NEIGHBOURS = 0.2, np.array([1, 5, 9, 15])
OUTER_SPLITS, INNER_FOLDS, TRUTH_ROWS = 25, 5, 4000


def error_rates(X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray) -> np.ndarray:
    """Return the test error for each number of neighbours."""
    nearest = np.argsort(cdist(X_test, X), axis=1)[:, : NEIGHBOURS.max()]
    votes = np.cumsum(y[nearest], axis=1)[:, NEIGHBOURS - 1]
    return np.mean((2 * votes > NEIGHBOURS) != y_test[:, None], axis=0)


def tune(X: np.ndarray, y: np.ndarray, folds: Iterable[Split]) -> int:
    """Return the position in NEIGHBOURS of the least CV error. Ties go to the first."""
    errors = np.mean([error_rates(X[fit], y[fit], X[test], y[test]) for fit, test in folds], axis=0)
    return int(np.argmin(errors.round(12)))


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    X, y = spirals(setting["n"], noise=NOISE, random_state=rng)
    inner = KFold(INNER_FOLDS, shuffle=True, random_state=as_seed(rng))
    inner_by_row = GroupedKFold(INNER_FOLDS, random_state=rng)
    # At this rate, both schemes train on equally many distinct rows.
    subsamples = list(
        ShuffleSplit(OUTER_SPLITS, train_size=0.632, random_state=as_seed(rng)).split(X)
    )
    bootstrap_samples = list(Bootstrap(OUTER_SPLITS, random_state=rng).split(X))
    for method, splits in {
        "subsampling": subsamples,
        "bootstrap": bootstrap_samples,
        "bootstrap_grouped": bootstrap_samples,
    }.items():
        choices, errors = [], []
        for train, test in splits:
            keep_copies_together = method == "bootstrap_grouped"
            folds = (
                inner_by_row.split(train, groups=train)
                if keep_copies_together
                else inner.split(train)
            )
            choices.append(tune(X[train], y[train], folds))
            errors.append(error_rates(X[train], y[train], X[test], y[test])[choices[-1]])
        yield from rows(method, errors, choices)
    choice = tune(X, y, inner.split(X))
    error = error_rates(X, y, *spirals(TRUTH_ROWS, noise=NOISE, random_state=rng))[choice]
    yield from rows("truth", [error], [choice])


def rows(method: str, errors: list[float], choices: list[int]) -> Iterator[Row]:
    yield Row("tuned_neighbours", method, "error_rate", float(np.mean(errors)))
    yield Row("tuned_neighbours", method, "chose_one", float(np.mean(NEIGHBOURS[choices] == 1)))


STUDY = Study(
    name="nested_bootstrap",
    description="Subsampling against the bootstrap, around a learner that tunes itself",
    settings=grid(n=[100, 400]),
    replicate=replicate,
    repetitions=150,
)
