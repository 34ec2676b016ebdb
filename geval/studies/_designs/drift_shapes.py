"""The estimates of the drift study under abrupt and recurring drift, which it did not test."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from geval.simulate import END_OF_DATA, SEASON, SHAPES, drift
from geval.studies._drifting import ALL_TREES, Trees, estimates_and_truths
from geval.studies._study import Row, Setting, Study, grid

ROWS, STRENGTH = 500, "medium"
TRUTHS = {
    "truth_0.80": [END_OF_DATA],
    # The middles of ten equal parts of the season after the data end.
    "truth_next_season": list(END_OF_DATA + SEASON * (np.arange(10) + 0.5) / 10),
}
FEWER_TREES = Trees(cv=15, temporal=100, truth=100)


def replicate(
    setting: Setting, rng: np.random.Generator, *, trees: Trees = FEWER_TREES
) -> Iterator[Row]:
    arguments = {f"{setting['drifting']}_drift": STRENGTH, **SHAPES[setting["shape"]]}
    return estimates_and_truths(drift(ROWS, **arguments, random_state=rng), TRUTHS, trees, rng)


STUDY = Study(
    name="drift_shapes",
    description="Temporal splits under abrupt and recurring drift",
    settings=grid(drifting=["label", "feature"], shape=list(SHAPES)),
    replicate=replicate,
    plain_replicate=partial(replicate, trees=ALL_TREES),
)
