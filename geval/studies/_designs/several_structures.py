"""Every default scheme beside every future, for panels, nested clusters and crossed ones."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone

from geval._base.checks import as_seed
from geval._core.entry.evaluate import evaluate
from geval._core.entry.recommend import recommend
from geval.simulate import StructuredData, crossed, nested, panel
from geval.studies._study import Row, Setting, Study, grid

N_TREES = 20
# What the default schemes train on: ten folds of rows, and five of groups.
SHARE_OF_ROWS, SHARE_OF_GROUPS = 0.9, 0.8


class Kind(NamedTuple):
    simulate: Callable[..., StructuredData]
    id_columns: list[int]
    futures: list[str]


_PANEL_FUTURES = ["rows", "time", "groups", "time+groups"]
KINDS = {
    "panel": Kind(panel, [5], _PANEL_FUTURES),
    "growing_panel": Kind(partial(panel, growth=0.2), [5], _PANEL_FUTURES),
    "nested": Kind(nested, [5, 6], ["rows", "ward", "hospital"]),
    "crossed": Kind(crossed, [5, 6], ["rows", "user", "item", "user+item"]),
}


class RidgeWithIds(RegressorMixin, BaseEstimator):
    """`Ridge()` after one-hot encoding some columns, several times faster than that pipeline."""

    def __init__(self, id_columns: list[int]) -> None:
        self.id_columns = id_columns

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.ids_ = {column: np.unique(X[:, column]) for column in self.id_columns}
        encoded = self._encode(X)
        centre = encoded.mean(axis=0)
        encoded -= centre
        self.coef_ = np.linalg.solve(encoded.T @ encoded + np.eye(len(centre)), encoded.T @ y)
        self.intercept_ = y.mean() - centre @ self.coef_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._encode(X) @ self.coef_ + self.intercept_

    def _encode(self, X: np.ndarray) -> np.ndarray:
        indicators = [X[:, [column]] == ids for column, ids in self.ids_.items()]
        return np.hstack([np.delete(X, self.id_columns, axis=1), *indicators])


def fewer_rows(data: StructuredData, new: list[str], rng: np.random.Generator) -> np.ndarray:
    """Mark as many rows, groups and years as the scheme for this future trains on.

    The first year is dropped and not the last, so that the model is as recent as the final one.
    An error that changes with time then counts as the scheme's bias, and not as a cost of size.
    """
    columns = {"rows": np.arange(len(data.y)), **data.structure}
    if isinstance(columns["groups"], pd.DataFrame):
        columns |= dict(columns["groups"].items())
    kept = np.ones(len(data.y), dtype=bool)
    for name in new:
        levels = np.unique(columns[name])
        if name == "time":
            chosen = levels[1:]
        else:
            share = SHARE_OF_ROWS if name == "rows" else SHARE_OF_GROUPS
            chosen = rng.choice(levels, round(share * len(levels)), replace=False)
        kept &= np.isin(columns[name], chosen)
    return kept


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    # Imported here so that loading results does not load numba.
    from geval.learners import ForestRegressor

    kind = KINDS[setting["structure"]]
    data = kind.simulate(setting["n"], random_state=rng)
    X, y, seed = data.X, data.y, as_seed(rng)
    learners: dict[str, Any] = {
        "ridge": RidgeWithIds(kind.id_columns),
        "forest": ForestRegressor(N_TREES, max_features=3, random_state=seed),
    }
    for learner, model in learners.items():
        final = clone(model).fit(X, y)
        for future in kind.futures:
            new = future.split("+")
            # Given as `cv`, the default splitter skips the fits that only an interval needs.
            options = {**data.structure, "new": new, "random_state": seed}
            result = evaluate(model, X, y, cv=recommend(X, y, **options).cv, **options)
            kept = fewer_rows(data, new, rng)
            smaller = clone(model).fit(X[kept], y[kept])
            yield Row(learner, f"new_{future}", "mse", result.estimate)
            yield Row(learner, f"truth_{future}", "mse", data.true_error(final, new=new))
            yield Row(learner, f"truth_{future}_fewer", "mse", data.true_error(smaller, new=new))


STUDY = Study(
    name="several_structures",
    description="Every default scheme beside every future, with two structures at once",
    settings=grid(structure=list(KINDS), n=[200, 1000]),
    replicate=replicate,
    repetitions=500,
    quick_repetitions=3,
)
