"""What a search chooses when its own splits ignore groups or time, and what that costs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.signal import lfilter
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor

from geval._base.checks import as_seed
from geval._core.entry.fit import fit
from geval.studies._study import Row, Setting, Study, grid

ROWS, VISITS, FEATURES, NEIGHBOURS = 240, 6, 3, [1, 3, 10, 30]
NEW_ROWS, NEXT_PERIOD = 960, ROWS // 5

Drawn = tuple[np.ndarray, np.ndarray, dict[str, Any]]


def patients(likeness: float, rng: np.random.Generator) -> Drawn:
    groups = np.arange(ROWS) // VISITS
    shared, own = rng.normal(size=(2, ROWS, FEATURES + 1))
    seen = np.sqrt(likeness) * shared[groups] + np.sqrt(1 - likeness) * own
    return seen, rng.normal(size=(NEW_ROWS, FEATURES + 1)), {"groups": groups}


def series(likeness: float, rng: np.random.Generator) -> Drawn:
    """The future is many continuations of the one series, each as long as the next period."""

    def carry_on(last: np.ndarray, length: int) -> np.ndarray:
        shocks = np.sqrt(1 - likeness**2) * rng.normal(size=(length, FEATURES + 1))
        return lfilter([1], [1, -likeness], shocks, axis=0, zi=likeness * last[None])[0]

    seen = carry_on(rng.normal(size=FEATURES + 1), ROWS)
    future = [carry_on(seen[-1], NEXT_PERIOD) for _ in range(NEW_ROWS // NEXT_PERIOD)]
    return seen, np.vstack(future), {"time": np.arange(ROWS)}


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    draw = patients if setting["structure"] == "groups" else series
    seen, future, structure = draw(setting["likeness"], rng)
    # The last column is the noise.
    (X, y), (X_new, y_new) = ((rows[:, :-1], rows[:, 0] + rows[:, -1]) for rows in (seen, future))
    seed = as_seed(rng)

    def search(cv: Any) -> GridSearchCV:
        options = {"cv": cv, "scoring": "neg_mean_squared_error"}
        return GridSearchCV(KNeighborsRegressor(), {"n_neighbors": NEIGHBOURS}, **options)

    tuned = {
        "shuffled": search(KFold(5, shuffle=True, random_state=seed)).fit(X, y),
        "structured": fit(search(5), X, y, random_state=seed, **structure),
    }
    for name, model in tuned.items():
        yield Row(name, "best_score", "mse", -model.best_score_)
        yield Row(name, "truth", "mse", np.mean((model.predict(X_new) - y_new) ** 2))
        yield Row(name, "truth", "neighbours", model.best_params_["n_neighbors"])


STUDY = Study(
    name="inner_split",
    description="The model that a search chooses with shuffled and with structured inner splits",
    # `likeness` is the correlation between consecutive rows, in the features and in the noise.
    settings=grid(structure=["groups", "time"], likeness=[0, 0.95]),
    replicate=replicate,
    repetitions=200,
    quick_repetitions=3,
)
