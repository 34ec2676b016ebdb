"""The findings that the appendix on the published studies states."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from geval import simulate, studies
from geval.learners import ForestClassifier, TopDownClassifier
from geval.metrics import hierarchical_precision

NAMES = ["clustered", "drift", "hierarchical", "sampling"]


@pytest.fixture(scope="module")
def cells():
    return pd.concat({n: studies.compare_with_published(studies.load(n), n) for n in NAMES})


def test_there_are_no_more_large_differences_than_chance_gives(cells):
    assert len(cells) == 2000
    assert round(len(cells) * 2 * stats.norm.sf(3)) == 5
    assert (cells["z"].abs() > 3).sum() == 2
    assert np.sqrt(np.mean(cells["z"] ** 2)) == pytest.approx(1, abs=0.05)


def test_the_one_difference_is_in_the_true_macro_precision(cells):
    own = cells.loc["hierarchical"]
    assert own.loc[own["z"].idxmax(), ["method", "metric"]].tolist() == [
        "truth",
        "h_precision_macro",
    ]
    macro = own.query("metric == 'h_precision_macro'")
    points = 100 * (macro["mean"] - macro["published_mean"]).groupby(macro["method"]).mean()
    assert points.round(1)[["truth", "cv"]].tolist() == [0.9, 0.3]


def test_every_published_mean_is_compared(cells):
    assert [len(cells.loc[n]) for n in NAMES] == [len(studies.published(n)) for n in NAMES]


def test_the_means_of_one_size_move_together(cells):
    own = cells.loc["hierarchical"]
    z = own["z"].where(~own["metric"].isin(["shortest_path", "h_loss"]), -own["z"])
    assert z.groupby(own["n"]).var().mean() < z.var() / 2


def test_rarely_predicted_classes_tend_to_have_a_low_precision():
    rng, gaps = np.random.default_rng(0), []
    for n in [200, 500, 1000, 3000] * 3:
        data = simulate.hierarchical(n, random_state=rng)
        model = TopDownClassifier(ForestClassifier(30, random_state=0)).fit(data.X, data.y)
        points = rng.standard_normal((30_000, 5))
        predicted = model.predict(points)
        chances = pd.DataFrame(data.probabilities(points), columns=data.classes)
        table = chances.groupby(predicted).sum().stack()
        guess, true = (table.index.get_level_values(level) for level in (0, 1))
        precision = pd.Series(
            hierarchical_precision(true, guess, average=None, sample_weight=table.to_numpy())
        )
        is_rare = pd.Series(predicted).value_counts(normalize=True) < 0.001
        gaps.extend(precision[is_rare] - precision.mean())
    assert np.mean(gaps) < -3 * stats.sem(gaps)
