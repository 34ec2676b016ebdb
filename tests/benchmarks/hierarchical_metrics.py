"""Time all nine metrics of the hierarchical study on 200,000 rows. The target is one second."""

import sys
import time

import numpy as np
import pandas as pd

from geval.metrics import NAMED
from geval.metrics._hierarchical import METRICS as NAMED_METRICS
from geval.simulate import published_tree, random_tree

N_ROWS = 200_000
TARGET_SECONDS = 1.0

FORMS = {
    "NumPy strings": np.asarray,
    "lists of strings": list,
    "pandas strings": pd.Series,
    "one column per level": lambda paths: pd.Series(paths).str.split(".", expand=True),
}


def seconds_for_all_nine(y_true, y_pred):
    start = time.process_time()
    for metric in [NAMED["accuracy"], *NAMED_METRICS]:
        metric(y_true, y_pred)
    return time.process_time() - start


def main():
    rng = np.random.default_rng(0)
    cases = [(published_tree(), form) for form in FORMS]
    cases.append((random_tree(2000, random_state=0), "pandas strings"))
    slowest = 0.0
    for classes, form in cases:
        y_true, y_pred = (FORMS[form](rng.choice(classes, N_ROWS).tolist()) for _ in range(2))
        seconds = min(seconds_for_all_nine(y_true, y_pred) for _ in range(2))
        print(f"{len(classes):5} classes, {form:21} {seconds:.2f} s")
        slowest = max(slowest, seconds)
    print(f"slowest: {slowest:.2f} s (target: under {TARGET_SECONDS:.0f} s)")
    return int(slowest >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
