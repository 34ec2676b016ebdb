"""Looking for copies in a million rows costs less than a linear model's 10-fold CV on them."""

import sys
import time

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from threadpoolctl import threadpool_limits

from geval._core.copies import find_copies

ROWS, FEATURES = 1_000_000, 20


def seconds(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def cases():
    """Yield each case's name, its data, and whether it has copies."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(ROWS, FEATURES)), rng.normal(size=ROWS)
    yield "No copies", X, y, False
    for name, n_copies in (("A thousand copies", 1000), ("Every row twice", ROWS // 2)):
        rows = rng.permutation(np.arange(ROWS) % (ROWS - n_copies))
        yield name, X[rows], y[rows], True
    yield "Binary features, equal by chance", (X > 0) * 1.0, (y > 0) * 1.0, False


if __name__ == "__main__":
    threadpool_limits(1)
    print("| Case | Search, s | CV, s |\n|---|--:|--:|")
    missed = []
    for name, X, y, has_copies in cases():
        search, copies = seconds(find_copies, X, y)
        folds = KFold(10, shuffle=True, random_state=0)
        cv, _ = seconds(cross_val_predict, LinearRegression(), X, y, cv=folds)
        print(f"| {name} | {search:.2f} | {cv:.2f} |", flush=True)
        if search >= cv or (copies is not None) != has_copies:
            missed.append(name)
    sys.exit(f"Too slow, or the wrong answer: {'; '.join(missed)}" if missed else 0)
