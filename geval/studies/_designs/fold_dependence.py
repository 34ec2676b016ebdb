"""The variance of cross-validation, and tests of whether two learners differ.

One learner is run on each of two sets of features, whose signals are `signal_a` and `signal_b`.
Where those are equal, so are the expected errors, and every rejection is a false positive.

The metric "error_rate" is the first learner's 10-fold CV estimate, and "naive_variance" is the
variance of its fold scores over 10. The metric "rejected" is 1 if a test has p < 0.05, or
p < 0.01 for "corrected_t_strict".
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import starmap

import numpy as np

from geval._base.splitting import splits_from_folds
from geval._core.inference.limits import Estimate, p_value
from geval._core.refitting.published import COMPARISONS
from geval._core.refitting.resampler import Resampler
from geval.simulate import TWIN_FEATURES, twin_features
from geval.studies._study import Row, Setting, Study

LEARNERS = ("linear", "1nn")
ROWS, FOLDS, REPEATS = 200, 10, 5


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    signal = setting["signal_a"], setting["signal_b"]
    data = twin_features(
        ROWS, signal=signal, cluster_size=setting["cluster_size"], random_state=rng
    )
    for learner in LEARNERS:
        yield from _rows(learner, *data, rng)


def _rows(
    learner: str, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> Iterator[Row]:
    from geval.studies._small_learners import Fitter

    a, b = Fitter(learner, X[:, :TWIN_FEATURES], y), Fitter(learner, X[:, TWIN_FEATURES:], y)

    def differences(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return a.losses(train, test) - b.losses(train, test)

    resampler = Resampler(partial(starmap, differences), groups, int(groups.max()) + 1, rng)
    splits = [s for _ in range(REPEATS) for s in splits_from_folds(resampler.folds(FOLDS), FOLDS)]
    scores = np.array([[a.losses(*split).mean(), b.losses(*split).mean()] for split in splits])
    yield Row(learner, "cv", "error_rate", scores[:FOLDS, 0].mean())
    yield Row(learner, "cv", "naive_variance", scores[:FOLDS, 0].var(ddof=1) / FOLDS)

    gaps = scores[:, 0] - scores[:, 1]
    tests = {
        "naive_t": _paired_t(gaps[:FOLDS]),
        "naive_t_repeated": _paired_t(gaps),
        "corrected_cv": _paired_t(gaps[:FOLDS], correction=1 / (FOLDS - 1)),
        "corrected_cv_repeated": _paired_t(gaps, correction=1 / (FOLDS - 1)),
        **{method: estimate_with(resampler) for method, estimate_with in COMPARISONS.items()},
    }
    for method, estimate in tests.items():
        yield Row(learner, method, "rejected", float(p_value(estimate) < 0.05))
    yield Row(
        learner, "corrected_t_strict", "rejected", float(p_value(tests["corrected_t"]) < 0.01)
    )


def _paired_t(gaps: np.ndarray, correction: float = 0.0) -> Estimate:
    variance = gaps.var(ddof=1) * (1 / len(gaps) + correction)
    return Estimate(gaps.mean(), math.sqrt(variance), ROWS, ROWS, len(gaps) - 1)


STUDY = Study(
    name="fold_dependence",
    description="The variance of cross-validation, and false positives when comparing learners",
    settings=[
        {"signal_a": 0.0, "signal_b": 0.0, "cluster_size": 1},
        {"signal_a": 1.0, "signal_b": 1.0, "cluster_size": 1},
        {"signal_a": 1.0, "signal_b": 0.6, "cluster_size": 1},
        {"signal_a": 1.0, "signal_b": 1.0, "cluster_size": 10},
    ],
    replicate=replicate,
    repetitions=1000,
    quick_repetitions=100,
)
