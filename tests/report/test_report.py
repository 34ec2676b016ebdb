"""The report's numbers, choices and words."""

import json

import numpy as np
import pandas as pd
import pytest
from report_tools import codes, make_table, question_for, reproduce, words
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import geval
from geval import reference_models, report
from geval._tools.report.plan import plan_schemes

pytestmark = pytest.mark.filterwarnings("error")


def on(columns, learner):
    return make_pipeline(make_column_transformer(("passthrough", columns)), learner)


LINE = {"line": on(["size"], LinearRegression())}


def as_json(result):
    return json.loads(json.dumps(result.to_dict(), allow_nan=False))


def test_grouped_rows_flatter_ordinary_cv_and_the_script_gives_the_same_numbers(tmp_path):
    table = make_table(n_groups=8)
    table.loc[3, "y"] = np.nan
    table.to_csv(tmp_path / "a.csv", index=False)
    result = report(tmp_path / "a.csv", target="Y", group="CLINIC", exclude=["day"])
    figures = as_json(result)
    assert figures["structured"] > 1.3 * figures["ordinary"]
    assert figures["gap"] == figures["structured"] - figures["ordinary"]
    assert (figures["rows_read"], figures["rows_used"]) == (120, 119)
    assert figures["columns"]["y"]["missing"] == 1
    assert figures["interval"]["units"] == "8 groups"
    assert "(CV) makes this model look better" in words(result)
    found = {finding["code"] for finding in figures["findings"]}
    assert found >= {"rows_left_out", "few_groups", "constant_within_groups"}
    assert figures["warnings"] == [finding["message"] for finding in figures["findings"]]
    reproduce(result)
    assert len(result.plot_splits().axes) == 2
    assert len(result.plot_estimates().axes[0].patches) == 6


def test_the_estimates_agree_with_a_calculation_by_hand():
    table = make_table(n_groups=4).assign(w=np.tile([1.0, 3.0], 60))
    result = report(table, target="y", time="day", group="clinic", weights="w", metric="mse")
    X, y = table[["x", "size", "colour"]], table["y"]
    model = reference_models(X, task="regression")["linear"]
    predicted = cross_val_predict(model, X, y, cv=KFold(8, shuffle=True, random_state=0))
    assert result.estimates.loc["linear", "ordinary"] == pytest.approx(
        np.mean((y - predicted) ** 2)
    )
    last = np.average((y[105:] - y[:105].mean()) ** 2, weights=table["w"][105:])
    assert result.estimates.loc["constant", "structured"] == pytest.approx(last)
    for phrase in ["from 15 April 2024 to 29 April 2024", "new groups in the same span"]:
        assert phrase in words(result)
    assert as_json(result)["last_period"] == ["2024-04-15T00:00:00", "2024-04-29T00:00:00"]
    assert as_json(result)["forecast"]["time"] == "2024-05-14T00:00:00"  # 15 days again
    assert "structure_ignored" not in codes(result)
    reproduce(result, table=table)
    assert len(result.plot_splits().axes) == 3


def test_own_models_are_scored_on_named_columns_and_a_wrong_winner_is_the_headline():
    table = make_table(n_rows=240, n_groups=5).dropna()
    tree = GridSearchCV(DecisionTreeRegressor(), {"max_depth": [3, 4]}, cv=2)
    models = {"memory": on(["size"], tree), "slope": on(["x"], LinearRegression())}
    result = report(table, target="y", group="clinic", models=models)
    y, groups = table["y"], table["clinic"]
    by_hand = cross_val_predict(models["slope"], table, y, groups=groups, cv=LeaveOneGroupOut())
    expected = np.sqrt(np.mean((y - by_hand) ** 2))
    assert result.estimates.loc["slope", "structured"] == pytest.approx(expected)
    assert (list(result.estimates.index), result.model) == (["constant", *models], "slope")
    assert result.findings[0].facts == {"ordinary": "memory", "structured": "slope"}
    assert words(result).startswith(
        "'slope' does best for new groups, but ordinary cross-validation would pick 'memory'."
    )
    worst = ((y - by_hand) ** 2).groupby(groups).mean().pow(0.5).nlargest(1)
    assert f"95% interval {worst.index[0]} (" in words(result.section("details"))
    assert "with 5 folds, in which we held out whole groups of 'clinic'" in result.methods
    assert f"was {expected:.2f} (95% confidence interval" in result.methods
    assert not hasattr(tree, "best_params_")
    reproduce(result, table=table, models=models)


def test_a_model_that_fails_is_named_with_a_way_out_that_works():
    table, models = make_table().assign(id=range(120)), {"mine": on(["id"], LinearRegression())}
    with pytest.raises(ValueError, match=r"Cannot score 'mine'.*'size', 'colour'.*--include"):
        report(table, target="y", models=models)
    assert report(table, target="y", models=models, include="id").model == "mine"


def test_classifiers_make_whole_numbers_classes_and_regressors_do_not():
    table = make_table().assign(y=[1, 2, 3] * 40)
    assert question_for(table, models=LINE).task == "regression"
    question = question_for(table, models={"a": LogisticRegression()})
    assert (question.task, question.y.dtype) == ("classification", int)


def test_the_future_that_was_left_aside_can_be_asked_for_as_advised():
    table, options = make_table(n_rows=160), {"target": "y", "time": "day", "group": "clinic"}
    default = report(table, models=LINE, **options)
    (finding,) = (f for f in default.findings if f.code == "future_not_estimated")
    assert "--new time --new groups (in Python, new=['time', 'groups'])" in finding.message
    both = report(table, models=LINE, new=["Day", "clinic"], **options)
    assert "future_not_estimated" not in codes(both)
    assert as_json(both)["schemes"]["structured"]["future"] == "new groups in the next period"
    assert isinstance(both.evaluations["line"].cv, geval.CombinedCV)
    reproduce(both, table=table, models=LINE)


class LatestDay(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.latest_ = X["day"].max()
        return self

    def predict(self, X):
        return np.full(len(X), self.latest_)


def test_no_model_trains_within_the_horizon():
    table, models = make_table().assign(day=range(120)), {"latest": LatestDay()}
    result = report(table, target="y", time="day", horizon="7", include="day", models=models)
    assert result.evaluations["latest"].predictions["y_pred"].unique().tolist() == [105 - 7 - 1]
    assert "from 105 to 119" in words(result)
    assert result.forecast.table.index.tolist() == [119 + 7 + 15]


@pytest.mark.parametrize(
    ("options", "units"),
    [
        ({"group": ["clinic", "room"]}, 6),
        ({"group": ["clinic", "room"], "new": "room"}, 12),
        ({"group": "room", "strata": "clinic", "weights": "w"}, 12),
        ({"group": "clinic", "new": "rows"}, 120),
    ],
)
def test_several_groups_strata_and_new_reach_the_core(options, units, tmp_path):
    table = make_table().assign(room=np.arange(120) % 12, w=[1, 2, 2] * 40)
    result = report(table, target="y", models=LINE, **options)
    assert result.interval.n_units == units
    assert "structure_ignored" not in codes(result)
    reproduce(result, table=table, models=LINE)


def test_predictions_in_the_table_are_scored_as_they_are():
    table = (
        make_table()
        .dropna()
        .assign(rough=lambda t: t["y"] + 2 * t["x"], fine=lambda t: t["y"] - t["x"])
    )
    miss = np.sqrt(np.mean(table["x"] ** 2))
    result = report(table, target="y", prediction=["rough", "fine"], group="clinic")
    expected = {"constant": table["y"].std(ddof=0), "rough": 2 * miss, "fine": miss}
    assert result.estimates["given"].to_dict() == pytest.approx(expected)
    figures = as_json(result)
    assert (figures["model"], figures["ordinary"], figures["gap"]) == ("fine", None, None)
    assert "Nothing was fitted" in words(result)
    assert "does best for new groups like these" in words(result)
    reproduce(result, table=table)


def test_predictions_may_be_classes_or_probabilities():
    table = make_table().assign(y=lambda t: np.where(t["y"] + t["size"] > 4, "yes", "no"))
    table = table.assign(risk=1 / (1 + np.exp(-table["size"])), guess=["yes", "no"] * 60)
    result = report(table, target="y", prediction="risk", metric="roc_auc")
    assert result.estimates.loc["risk", "given"] == pytest.approx(
        roc_auc_score(table["y"], table["risk"])
    )
    assert "'risk' was taken for the probability of 'yes'." in as_json(result)["notes"]
    result = report(table, target="y", prediction=["guess", "risk"])
    assert result.estimates.loc["guess", "given"] == np.mean(table["guess"] != table["y"])
    reproduce(result, table=table)
    for column, said in [("size", "neither classes nor"), ("colour", "Spell them alike")]:
        with pytest.raises(ValueError, match=said):
            report(table, target="y", prediction=column)


def test_a_file_from_a_german_spreadsheet_gives_the_figures_of_a_clean_one(tmp_path):
    table = make_table(n_groups=3).replace({"clinic": {"c0": "007", "c1": "7", "c2": "NA"}})
    table.to_csv(tmp_path / "clean.csv", index=False)
    text = table.rename(columns=str.upper).to_csv(
        index=False,
        sep=";",
        decimal=",",
        date_format="%d.%m.%Y",
        na_rep="n/a",
        lineterminator="\r\n",
    )
    (tmp_path / "messy.csv").write_bytes(f"Übersicht\r\n\r\n{text}".encode("cp1252"))
    clean, messy = (
        report(tmp_path / f"{n}.csv", target="y", group="clinic") for n in ["clean", "messy"]
    )
    assert messy.estimates.equals(clean.estimates)
    assert "Few groups: there are 3" in words(messy)
    assert "'Übersicht'" in messy.warnings[0]


def test_independent_rows_get_an_interval_and_no_gap():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=400)})
    table["y"] = table["x"] + rng.normal(size=400)
    result = report(table, target="y")
    assert result.interval.low < 1 < result.interval.high  # the noise's standard deviation
    assert (result.to_dict()["gap"], result.to_dict()["interval"]["model"]) == (None, "linear")
    assert "constant" not in as_json(result)["could_be_best"]
    assert "hold only if nothing links your rows." in words(result)


def test_a_classifier_s_page_shows_whether_its_probabilities_hold(tmp_path):
    risk = np.repeat([0.1, 0.5, 0.9], 200)
    y = np.tile(np.arange(200), 3) < 200 * risk
    table = pd.DataFrame({"y": y, "right": risk, "timid": 0.4 + risk / 5})
    for column, n_outside in [("right", "none"), ("timid", "2")]:
        result = report(table, target="y", prediction=column)
        assert f"observed share in {n_outside} of them" in words(result.section("details"))
    result.save(tmp_path / "a.html")
    assert 'alt="The observed share' in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_likely_slips_in_the_call_are_named():
    with pytest.raises(TypeError, match=r"'groups'\. Did you mean 'group'"):
        report(make_table(), target="y", groups="clinic")
    with pytest.raises(TypeError, match="Pass a pandas DataFrame"):
        report(make_table().to_numpy(), target="y")
    with pytest.raises(ValueError, match="name of the baseline"):
        report(make_table().assign(constant=1), target="y", prediction="constant")


def test_where_there_is_no_interval_the_report_says_why():
    result = report(make_table(n_groups=2), target="y", group="clinic", models=LINE)
    figures = as_json(result)
    assert (figures["interval"], figures["corrected"]) == (None, None)
    assert f"There is no interval. {figures['interval_note']}" in words(result)


def test_coordinates_are_put_in_order_and_taken_for_degrees_by_their_names():
    table = make_table().assign(lat=np.linspace(50, 51, 120), lon=np.tile([100, 101, 102], 40))
    table["y"] = table["y"] > table["y"].median()
    result = report(table, target="y", coords=["lat", "lon"], metric="roc_auc")
    assert "coords=table[['lon', 'lat']], lonlat=True" in " ".join(result.script.split())
    reproduce(result, table=table)
    assert [axes.get_title() for axes in result.plot_splits().axes] == ["Ordinary CV", "Spatial CV"]


def test_paths_get_credit_for_their_shared_levels():
    labels = ["St. Ives > a"] * 29 + ["St. Ives>a"] + ["St. Ives > b"] * 10 + ["St. Just > c"] * 10
    table = pd.DataFrame({"x": [0, 1] * 25, "y": labels})
    result = report(table, target="y", hierarchy=">")
    # The commonest class has two levels right in 30 rows, one in 10, and none in the rest.
    assert result.estimates.loc["constant"].tolist() == pytest.approx([0.7, 0.7])
    assert "Stratified CV" in words(result)
    assert "report both" in words(result)
    assert words(result).startswith("No model does better than a constant")
    reproduce(result, table=table)


def test_the_models_take_gaps_infinity_dates_and_new_categories():
    X = make_table().drop(columns="y").assign(empty=np.nan, flag=pd.array([True, None] * 60))
    X["name"] = [f"n{row}" for row in range(120)]
    X.loc[0, "x"] = np.inf
    for name in ["linear", "boosting"]:
        model = reference_models(X, task="regression")[name].fit(X[:100], np.arange(100))
        assert np.isfinite(model.predict(X[100:])).all()
        assert model[0].transform(X).shape[1] < 60 + 25  # 100 names would not fit


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "n_repeats"), [(120, 2, 10), (2400, 2, 4), (2400, 4, 1), (12_000, 2, 1)]
)
def test_repeats_follow_the_rule_in_the_manual(monkeypatch, n_rows, n_classes, n_repeats):
    monkeypatch.undo()
    table = make_table(n_rows, n_groups=11).assign(y=np.arange(n_rows) % n_classes)
    scheme = plan_schemes(question_for(table, group="clinic"), 0)["structured"]
    assert scheme.design.cv.n_repeats == n_repeats
    assert (f"runs {n_repeats} of 10 repeats" in scheme.reasons[-1]) == (n_repeats < 10)
