"""Hold-out against subsampling at each split rate, for a tree on the spirals."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import ShuffleSplit

from geval._base.checks import as_seed
from geval.studies._lecture import SUBSAMPLES, SpiralsExperiment
from geval.studies._study import Row, Setting, Study, grid

ROWS = 500


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    experiment = SpiralsExperiment(ROWS, rng)
    n_train = round(setting["split_rate"] * ROWS)
    splitter = ShuffleSplit(SUBSAMPLES, train_size=n_train, random_state=as_seed(rng))
    scores = experiment.scores(splitter.split(experiment.X))
    yield experiment.row("holdout", scores[0])
    yield experiment.row("subsampling", scores.mean())
    yield experiment.row("truth", experiment.true_error(rng))


STUDY = Study(
    name="subsampling",
    description="Hold-out against subsampling, by split rate",
    settings=grid(split_rate=[step / 20 for step in range(1, 20)]),
    replicate=replicate,
    repetitions=1000,
    quick_repetitions=50,
)
