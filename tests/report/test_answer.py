"""The verdict, and that every figure in the answer belongs to the model that it names."""

import numpy as np
import pandas as pd
import pytest
from report_tools import as_json, codes, reproduce, words
from scipy.special import expit
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, log_loss
from sklearn.tree import DecisionTreeClassifier

import geval
from geval import report

pytestmark = pytest.mark.filterwarnings("error")


def noisy_guesses(**noise):
    rng = np.random.default_rng(0)
    y = rng.normal(size=300)
    return pd.DataFrame({"y": y} | {n: y + rng.normal(0, sd, 300) for n, sd in noise.items()})


def rare_events(n_rows=1500):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 4))).add_prefix("x")
    return table.assign(y=(rng.random(n_rows) < expit(2 * table["x0"] - 5.2)).astype(int))


@pytest.mark.parametrize(
    ("noise", "verdict", "could_be_best"),
    [
        ({"a": 0.2, "b": 0.6}, "one_best", {"a"}),
        ({"a": 0.2}, "one_best", {"a"}),
        ({"a": 0.5, "b": 0.5, "c": 0.9}, "several_could_be_best", {"a", "b"}),
        ({"a": 0.98, "b": 2}, "none_beats_constant", {"a", "constant"}),
        ({"a": 2, "b": 2.05}, "none_beats_constant", {"constant"}),
    ],
)
def test_the_page_the_json_and_the_methods_give_one_answer(noise, verdict, could_be_best):
    table = noisy_guesses(**noise)
    result = report(table, target="y", prediction=list(noise))
    figures = as_json(result)
    assert result.verdict == figures["verdict"] == verdict
    assert set(figures["could_be_best"]) == could_be_best
    assert ("no_better_than_constant" in codes(result)) == (verdict == "none_beats_constant")
    errors = table[list(noise)].sub(table["y"], axis=0).pow(2).mean().pow(0.5)
    assert (figures["model"], figures["estimate"]) == (errors.idxmin(), pytest.approx(errors.min()))
    assert figures["constant"]["estimate"] == pytest.approx(table["y"].std(ddof=0))
    low, high = figures["interval"]["low"], figures["interval"]["high"]
    assert low < figures["estimate"] <= figures["corrected"] + 1e-9 < high
    for text in (words(result).partition("Model")[0], result.methods):
        for number in (figures["estimate"], low, high, figures["constant"]["estimate"]):
            assert f"{number:#.3g}" in text


def test_when_the_constant_wins_the_corrected_score_is_still_the_model_s():
    rng = np.random.default_rng(0)
    day, x = np.arange(400), rng.normal(size=400)
    table = pd.DataFrame({"day": day, "x": x, "y": np.where(day < 250, 5, -5) * x})
    table["y"] += rng.normal(size=400)
    result = report(table, target="y", time="day")
    figures = as_json(result)
    assert (result.verdict, result.ranking.best) == ("none_beats_constant", "constant")
    models = {name: result.evaluations[name] for name in ("linear", "boosting")}
    assert figures["corrected"] == geval.rank(models).corrected
    assert figures["corrected"] > 1.2 * figures["constant"]["estimate"]
    assert f"{figures['corrected']:#.3g}" in result.methods


def test_the_table_shows_the_interval_that_each_model_has_alone():
    table = rare_events(600).assign(month=np.arange(600) // 50, y=lambda t: t["x0"] > t["x1"] ** 3)
    models = {"free": LogisticRegression(), "timid": LogisticRegression(C=0.01)}
    result = report(table, target="y", time="month", models=models)
    rows = words(result).partition("95% interval")[2].partition("The constant")[0]
    for evaluation in result.evaluations.values():
        alone = evaluation.interval()
        assert f"{alone.low:#.3g} to {alone.high:#.3g}" in rows


def test_a_lead_of_a_few_rows_in_the_manual_s_example_is_no_win():
    stays = geval.datasets.load_hospitals()
    result = report(stays, target="died", group="hospital", exclude="days")
    assert result.verdict == "none_beats_constant"
    assert as_json(result)["constant"]["error_rate"] == pytest.approx(513 / 1495)


def test_with_too_few_groups_for_a_test_no_model_is_called_better():
    table = noisy_guesses(a=0.1).assign(site=["north", "south"] * 150)
    figures = as_json(report(table, target="y", prediction="a", group="site"))
    assert (figures["verdict"], figures["could_be_best"]) == ("none_beats_constant", None)
    assert (figures["interval"], figures["corrected"]) == (None, None)
    assert figures["interval_note"]


@pytest.mark.parametrize("flagged", [0, 99])
def test_a_precision_that_rests_on_one_row_neither_wins_nor_stops_the_report(flagged):
    row = np.arange(100)
    table = pd.DataFrame({"y": row < 50, "shy": row == flagged, "bold": row < 55})
    result = report(table, target="y", prediction=["shy", "bold"], metric="precision")
    assert result.estimates["given"].tolist() == pytest.approx([0.5, int(flagged < 50), 50 / 55])
    assert (result.verdict == "none_beats_constant") == (flagged == 0)
    assert "0.909" in words(result.section("models"))


@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier(class_weight="balanced")])
def test_the_default_metric_sees_a_model_that_finds_a_rare_class(model):
    table = rare_events()
    result = report(table, target="y", models={"mine": model})
    figures, held_out = as_json(result), result.evaluations["mine"].predictions
    assert result.verdict == "one_best"
    assert figures["error_rate"] == pytest.approx(np.mean(held_out.y_true != held_out.y_pred))
    assert figures["error_rate"] > 0.9 * figures["constant"]["error_rate"]
    assert f"{figures['error_rate']:#.3g}" in words(result)
    if hasattr(model, "predict_proba"):
        expected = log_loss(held_out.y_true, held_out.proba_1)
    else:
        expected = balanced_accuracy_score(held_out.y_true, held_out.y_pred)
    assert figures["estimate"] == pytest.approx(expected)


def test_a_model_that_is_sure_and_wrong_is_judged_by_a_finite_score():
    table = rare_events(400).assign(y=lambda t: (t["x0"] + t["x1"] > 0).astype(int))
    models = {"tree": DecisionTreeClassifier(random_state=0)}
    result = report(table, target="y", models=models)
    held_out = result.evaluations["tree"].predictions
    assert (result.verdict, as_json(result)["metric"]) == ("one_best", "brier")
    assert result.interval.estimate == pytest.approx(
        brier_score_loss(held_out.y_true, held_out.proba_1)
    )
    reproduce(result, table=table, models=models)


def test_knowing_only_the_median_does_not_beat_the_constant():
    table = noisy_guesses(x=100).assign(y=lambda t: np.exp(2 * t["y"]))
    models = {"median": DummyRegressor(strategy="median"), "line": LinearRegression()}
    result = report(table, target="y", metric="mae", models=models)
    assert result.verdict == "none_beats_constant"
    assert result.estimates["ordinary"]["constant"] == result.estimates["ordinary"]["median"]
    reproduce(result, table=table, models=models)


@pytest.mark.parametrize(("metric", "expected"), [("f1", 4 / 7), ("precision", 0.4)])
def test_always_predicting_the_event_does_not_beat_the_constant(metric, expected):
    table = pd.DataFrame({"y": ["ill"] * 40 + ["well"] * 60, "alarm": "ill"})
    result = report(table, target="y", prediction="alarm", metric=metric, positive="ILL")
    assert result.estimates["given"].tolist() == pytest.approx([expected] * 2)
    assert result.verdict == "none_beats_constant"
