"""The usual resampling schemes on independent rows, for least squares and for a tree."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import KFold, RepeatedKFold, ShuffleSplit

from geval._base.checks import as_seed
from geval._core.refitting.point632 import (
    no_information_loss,
    out_of_bag_loss,
    point632,
    point632_plus,
)
from geval.splitters import Bootstrap
from geval.studies._lecture import Experiment, LeastSquaresExperiment, SpiralsExperiment
from geval.studies._study import Row, Setting, Study, grid

#: What repeated CV, subsampling and the bootstrap each spend.
FITS = 100


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    for experiment in (
        LeastSquaresExperiment(setting["n"], rng),
        SpiralsExperiment(setting["n"], rng),
    ):
        splitters = {
            "holdout": ShuffleSplit(1, train_size=2 / 3, random_state=as_seed(rng)),
            "cv_2": KFold(2, shuffle=True, random_state=as_seed(rng)),
            "cv_5": KFold(5, shuffle=True, random_state=as_seed(rng)),
            "cv_10": KFold(10, shuffle=True, random_state=as_seed(rng)),
            "repeated_cv": RepeatedKFold(
                n_splits=10, n_repeats=FITS // 10, random_state=as_seed(rng)
            ),
            "subsampling_half": ShuffleSplit(FITS, train_size=0.5, random_state=as_seed(rng)),
            "subsampling": ShuffleSplit(FITS, train_size=0.9, random_state=as_seed(rng)),
        }
        for method, splitter in splitters.items():
            yield experiment.row(method, experiment.scores(splitter.split(experiment.X)).mean())
        yield experiment.row("loo", experiment.leave_one_out())
        yield from bootstrap_estimates(experiment, rng)
        yield experiment.row("truth", experiment.true_error(rng))


def bootstrap_estimates(experiment: Experiment, rng: np.random.Generator) -> Iterator[Row]:
    splits = Bootstrap(FITS, random_state=rng).split(experiment.X)
    held_out = ((test, experiment.held_out_losses(train, test)) for train, test in splits)
    out_of_bag = out_of_bag_loss(held_out, len(experiment.y))
    fitted = experiment.fitted_values()
    apparent = experiment.losses(experiment.y, fitted).mean()
    no_information = no_information_loss(experiment.losses, experiment.y, fitted, rng)
    yield experiment.row("bootstrap", out_of_bag)
    yield experiment.row("point632", point632(apparent, out_of_bag))
    yield experiment.row("point632_plus", point632_plus(apparent, out_of_bag, no_information))


STUDY = Study(
    name="schemes",
    description="Hold-out, CV, subsampling and the bootstrap on independent rows",
    settings=grid(n=[50, 200, 1000]),
    replicate=replicate,
    repetitions=500,
    quick_repetitions=20,
)
