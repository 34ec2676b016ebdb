"""Time `interval()` on a million rows, against a linear model's 10-fold CV on the same rows.

Fails if it takes longer than that CV, or if ten times the rows cost over 20 times as much.
"""

import sys
import time
import tracemalloc
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

import geval

ROWS, FEATURES = 1_000_000, 10


def median_error(y_true, y_pred):
    return np.median(abs(y_true - y_pred))


def cases(n):
    """Yield the seconds of the CV, and then each case's name and the call that evaluates it."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, FEATURES))
    y, groups = X[:, 0] + rng.normal(size=n), rng.integers(n // 100, size=n)
    start = time.process_time()
    predicted = cross_val_predict(
        LinearRegression(), X, y, cv=KFold(10, shuffle=True, random_state=0)
    )
    yield time.process_time() - start
    structures = {
        "rows": {},
        "groups": {"groups": groups},
        "crossed groups": {"groups": np.column_stack([groups, rng.permutation(groups)])},
        "survey": {"groups": groups, "strata": groups // 10, "weights": rng.uniform(1, 3, n)},
        "time": {"time": rng.random(n)},
        "space": {"coords": rng.random((n, 2))},
    }
    for name, structure in structures.items():
        yield f"MSE, {name}", partial(geval.score, y, predicted, **structure)
    for name in ("rows", "groups"):
        options = {"proba": expit(predicted), "metrics": "roc_auc", **structures[name]}
        yield f"AUC, {name}", partial(geval.score, y > 0, **options)
    yield "A median of your own, rows", partial(geval.score, y, predicted, metrics=median_error)


def measure(evaluate):
    """Return the CPU seconds of the fastest of three runs, and the peak memory in MB."""
    times = []
    for _ in range(3):
        result = evaluate()  # anew, since an evaluation remembers the work of its first interval
        start = time.process_time()
        result.interval()
        times.append(time.process_time() - start)
    seconds, result = min(times), evaluate()
    tracemalloc.start()
    result.interval()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak / 1e6])


if __name__ == "__main__":
    small, large, missed = cases(ROWS // 10), cases(ROWS), []
    _, cv_seconds = next(small), next(large)
    print(f"10-fold CV of a linear model with {FEATURES} features: {cv_seconds:.2f} s\n")
    print("| Case | Seconds | Share of the CV | MB | Time over a tenth's | Memory over a tenth's |")
    print("|---|--:|--:|--:|--:|--:|")
    for (name, tenth), (_, whole) in zip(small, large, strict=True):
        seconds, megabytes = cost = measure(whole)
        growth = cost / measure(tenth)
        print(
            f"| {name} | {seconds:.2f} | {seconds / cv_seconds:.0%} | {megabytes:.0f} "
            f"| {growth[0]:.1f} | {growth[1]:.1f} |",
            flush=True,
        )
        if seconds > cv_seconds or growth.max() > 20:
            missed.append(name)
    sys.exit(f"Too slow or too large: {'; '.join(missed)}" if missed else 0)
