"""`rank`, and the forest plots."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge

from geval import Metric, compare, evaluate, rank, score
from geval.plots import forest

rng = np.random.default_rng(0)
N = 200
X, GROUPS = rng.normal(size=(N, 2)), np.arange(N) % 20
Y = X[:, 0] + rng.normal(size=N)
MODELS = {"mean": DummyRegressor(), "ridge": Ridge(), "linear": LinearRegression()}
SLOPES = {slope: score(Y, slope * X[:, 0]) for slope in (0, 0.9, 1, 3)}


def test_models_rank_as_their_evaluations_do():
    options = {"groups": GROUPS, "random_state": 0}
    direct = rank(MODELS, X, Y, **options)
    evaluations = {name: evaluate(model, X, Y, **options) for name, model in MODELS.items()}
    assert direct.table.equals(rank(evaluations).table)
    assert direct.table["could_be_best"].to_dict() == {"linear": 1, "ridge": 1, "mean": 0}
    own = evaluations[direct.best].interval()
    assert direct.table.iloc[0, :3].tolist() == pytest.approx([own.estimate, own.low, own.high])
    assert "20 groups" in repr(direct)


def test_each_candidate_has_its_own_interval_or_none():
    results = {name: evaluate(model, X, Y, time=np.arange(N)) for name, model in MODELS.items()}
    table = rank(results).table
    for name, result in results.items():
        own = result.interval()
        assert table.loc[name, ["low", "high"]].tolist() == [own.low, own.high]
    rows = np.arange(100)
    flags = {"shy": rows == 0, "bold": rows < 55}
    table = rank({n: score(rows < 50, f, metrics="precision") for n, f in flags.items()}).table
    assert table["low"].isna().to_dict() == {"shy": True, "bold": False}


def test_higher_is_better_for_a_score():
    by_loss, by_score = rank(SLOPES), rank(SLOPES, metric="r2")
    assert by_score.table.index.tolist() == by_loss.table.index.tolist()
    assert by_score.corrected < by_score.table["estimate"].iloc[0]
    assert by_loss.corrected > by_loss.table["estimate"].iloc[0]


def test_of_two_candidates_one_is_ruled_out_just_when_compare_tells_them_apart():
    models = {"shrunk": Ridge(100), "linear": LinearRegression()}
    p = compare(*models.values(), X, Y, random_state=0).p_value
    assert 0.01 < p < 0.5
    for factor, is_kept in ((0.7, True), (1.3, False)):
        found = rank(models, X, Y, random_state=0, level=1 - factor * p)
        assert found.table.loc["shrunk", "could_be_best"] == is_kept


def test_a_clear_winner_needs_no_correction_and_its_copy_ties():
    found = rank({"a": SLOPES[1], "copy": SLOPES[1], "bad": SLOPES[3]})
    assert found.table["could_be_best"].tolist() == [True, True, False]
    assert found.corrected == pytest.approx(SLOPES[1].estimate)


def test_perfect_candidates_tie():
    found = rank({name: score([0, 1] * 5, [0, 1] * 5) for name in "ab"})
    assert found.table["could_be_best"].all()
    assert found.corrected == 0


def test_the_best_of_many_guessers_is_corrected_to_chance():
    rng, naive, corrected = np.random.default_rng(1), [], []
    for _ in range(60):
        truth, *guesses = rng.integers(2, size=(11, 100))
        found = rank({number: score(truth, guess) for number, guess in enumerate(guesses)})
        naive.append(found.table["estimate"].iloc[0])
        corrected.append(found.corrected)
    assert np.mean(naive) < 0.44
    assert np.mean(corrected) == pytest.approx(0.5, abs=3 * stats.sem(corrected))


def test_a_bare_function_must_be_given_a_direction():
    def hits(y_true, y_pred):
        return np.mean(abs(y_true - y_pred) < 1)

    for unknown in (hits, Metric(hits, name="hits")):
        with pytest.raises(ValueError, match="greater_is_better"):
            rank(SLOPES, metric=unknown)
    declared = rank(SLOPES, metric=Metric(hits, name="hits", greater_is_better=True))
    assert (declared.table.index[-1], declared.findings) == (3, [])


@pytest.mark.parametrize(
    ("candidates", "options", "message"),
    [
        ([Ridge(), Ridge()], {}, "must be a dict"),
        ({"a": Ridge()}, {}, "two or more"),
        (MODELS, {}, "`X` is None"),
        (SLOPES, {"groups": GROUPS}, "`groups` does not apply"),
        (SLOPES | {"model": Ridge()}, {}, "'model' is none"),
        (
            SLOPES | {"short": score(Y[1:], Y[1:])},
            {},
            "`0` and `short` were not tested on the same",
        ),
        (
            {k: score(Y > 0, proba=stats.norm.cdf(k * X[:, 0])) for k in (1, 2)},
            {"metric": "calibration_slope"},
            "neither lower nor higher is better",
        ),
    ],
)
def test_bad_input_names_the_cause(candidates, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rank(candidates, **options)


def test_the_figures_draw_each_row_at_its_label():
    ranking, table = rank(SLOPES), SLOPES[1].by(np.where(X[:, 1] > 0, "$up", "down$"))
    for figure, rows in ((ranking.plot(), ranking.table), (forest(table, overall=1), table)):
        figure.canvas.draw()
        (ax,) = figure.axes
        bars = [bar for drawn in ax.collections[::2] for bar in drawn.get_segments()]
        expected = [[[r.low, at], [r.high, at]] for at, r in enumerate(rows.itertuples())]
        assert np.array(bars) == pytest.approx(np.array(expected))
        labels = [label.get_text().split(" (")[0] for label in ax.get_yticklabels()]
        assert labels == rows.index.astype(str).tolist()
        plt.close(figure)
    with pytest.raises(ValueError, match="'estimate', 'low' and 'high'"):
        forest(SLOPES[1].folds)


@pytest.mark.parametrize(("metric", "words"), [("error_rate", "Error rate"), ("roc_auc", "AUC")])
def test_the_axis_names_the_metric_in_words(metric, words):
    y, guesses = np.arange(40) % 2, np.random.default_rng(0).random((2, 40))
    scored = {i: score(y, (p > 0.5) * 1, proba=p) for i, p in enumerate(guesses)}
    figure = rank(scored, metric=metric).plot()
    assert figure.axes[0].get_xlabel() == f"{words}, with 95% interval"
