"""Ordinary CV against temporal splits under steady drift (Hornung et al., supplement B)."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from geval.simulate import STRENGTHS, drift
from geval.studies._drifting import ALL_TREES, Trees, estimates_and_truths
from geval.studies._study import Row, Setting, Study, grid

TRUTHS = {f"truth_{time:.2f}": [time] for time in (0.8, 0.85, 0.9, 0.95, 1.0)}
FEWER_TREES = Trees(cv=15, temporal=100, truth=250)


def replicate(
    setting: Setting, rng: np.random.Generator, *, trees: Trees = FEWER_TREES
) -> Iterator[Row]:
    return estimates_and_truths(drift(**setting, random_state=rng), TRUTHS, trees, rng)


STUDY = Study(
    name="drift",
    description="Ordinary CV against temporal splits under steady concept drift",
    settings=grid(
        n=[100, 500, 1000, 3000], feature_drift=list(STRENGTHS), label_drift=list(STRENGTHS)
    ),
    replicate=replicate,
    plain_replicate=partial(replicate, trees=ALL_TREES),
    quick_where={"n": [100, 500]},
    quick_repetitions=3,
)
