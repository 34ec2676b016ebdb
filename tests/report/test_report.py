"""The report's numbers and choices, for each kind of structure."""

import numpy as np
import pandas as pd
import pytest
from report_tools import as_json, codes, make_table, question_for, reproduce, words
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import geval
from geval import reference_models, report

pytestmark = pytest.mark.filterwarnings("error")


def on(columns, learner):
    return make_pipeline(make_column_transformer(("passthrough", columns)), learner)


LINE = {"line": on(["size"], LinearRegression())}


def test_grouped_rows_flatter_ordinary_cv_and_the_script_gives_the_same_numbers(tmp_path):
    table = make_table(n_rows=240, n_groups=8)
    table.loc[3, "y"] = np.nan
    table.to_csv(tmp_path / "a.csv", index=False)
    result = report(tmp_path / "a.csv", target="Y", group="CLINIC", exclude=["day"])
    figures = as_json(result)
    assert figures["structured"] > 1.3 * figures["ordinary"]
    assert figures["gap"] == figures["structured"] - figures["ordinary"]
    assert (figures["rows_read"], figures["rows_used"]) == (240, 239)
    assert figures["columns"]["y"]["missing"] == 1
    assert figures["interval"]["units"] == "8 groups"
    found = {finding["code"] for finding in figures["findings"]}
    assert "rows_left_out" in found
    assert figures["warnings"] == [finding["message"] for finding in figures["findings"]]
    reproduce(result)
    assert len(result.plot_splits().axes) == 2
    assert len(result.plot_estimates().axes[0].patches) == 6


def test_the_estimates_agree_with_a_calculation_by_hand():
    table = make_table(n_rows=240, n_groups=4).assign(w=np.tile([1.0, 3.0], 120))
    result = report(table, target="y", time="day", group="clinic", weights="w", metric="mse")
    X, y = table[["x", "size", "colour"]], table["y"]
    model = reference_models(X, task="regression")["linear"]
    predicted = cross_val_predict(model, X, y, cv=KFold(8, shuffle=True, random_state=0))
    assert result.estimates.loc["linear", "ordinary"] == pytest.approx(
        np.mean((y - predicted) ** 2)
    )
    last = np.average((y[210:] - y[:210].mean()) ** 2, weights=table["w"][210:])
    assert result.estimates.loc["constant", "structured"] == pytest.approx(last)
    assert list(result.estimates) == ["ordinary", "structured", "without_time"]
    assert "29 July 2024" in result.methods
    assert as_json(result)["last_period"] == ["2024-07-29T00:00:00", "2024-08-27T00:00:00"]
    assert as_json(result)["forecast"]["time"] == "2024-09-26T00:00:00"  # 30 days again
    assert "structure_ignored" not in codes(result)
    reproduce(result, table=table)
    assert len(result.plot_splits().axes) == 3


def test_own_models_are_scored_on_named_columns_and_a_wrong_winner_is_pointed_out():
    table = make_table(n_rows=240, n_groups=5).dropna()
    tree = GridSearchCV(DecisionTreeRegressor(), {"max_depth": [3, 4]}, cv=2)
    models = {"memory": on(["size"], tree), "slope": on(["x"], LinearRegression())}
    result = report(table, target="y", group="clinic", models=models)
    y, groups = table["y"], table["clinic"]
    by_hand = cross_val_predict(models["slope"], table, y, groups=groups, cv=LeaveOneGroupOut())
    expected = np.sqrt(np.mean((y - by_hand) ** 2))
    assert result.estimates.loc["slope", "structured"] == pytest.approx(expected)
    assert (list(result.estimates.index), result.model) == (["constant", *models], "slope")
    facts = {finding.code: finding.facts for finding in result.findings}
    assert facts["schemes_disagree"] == {"ordinary": "memory", "structured": "slope"}
    worst = ((y - by_hand) ** 2).groupby(groups).mean().pow(0.5).nlargest(1)
    assert f"95% interval {worst.index[0]} (" in words(result.section("details"))
    assert all(part in result.methods for part in ["5 folds", "'clinic'", f"{expected:.2f}"])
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
    assert as_json(result)["last_period"] == [105, 119]
    assert result.forecast.table.index.tolist() == [119 + 7 + 15]


@pytest.mark.parametrize(
    ("options", "units"),
    [
        ({"group": ["clinic", "room"]}, 6),
        ({"group": ["clinic", "room"], "new": "room"}, 12),
        ({"group": "room", "strata": "clinic", "weights": "w"}, 12),
        ({"group": "clinic", "new": "rows"}, 120),
        ({"group": ["clinic", "bed"], "new": "bed", "nested": True}, 24),
    ],
)
def test_several_groups_strata_and_new_reach_the_core(options, units, tmp_path):
    table = make_table().assign(
        room=np.arange(120) % 12, bed=np.arange(120) // 30, w=[1, 2, 2] * 40
    )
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
    assert (figures["schemes"]["given"]["cv"], result.interval.n_units) == (None, 6)
    reproduce(result, table=table)


def test_predictions_may_be_classes_or_probabilities():
    table = make_table().assign(y=lambda t: np.where(t["y"] + t["size"] > 4, "yes", "no"))
    table = table.assign(risk=1 / (1 + np.exp(-table["size"])), guess=["yes", "no"] * 60)
    result = report(table, target="y", prediction="risk", metric="roc_auc")
    assert result.estimates.loc["risk", "given"] == pytest.approx(
        roc_auc_score(table["y"], table["risk"])
    )
    assert any("'risk'" in note and "'yes'" in note for note in as_json(result)["notes"])
    result = report(table, target="y", prediction=["guess", "risk"])
    assert result.estimates.loc["guess", "given"] == np.mean(table["guess"] != table["y"])
    reproduce(result, table=table)


def test_a_file_from_a_german_spreadsheet_gives_the_figures_of_a_clean_one(tmp_path):
    table = make_table(240, n_groups=3).replace({"clinic": {"c0": "007", "c1": "7", "c2": "NA"}})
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
    assert messy.interval.n_units == 3
    assert "'Übersicht'" in words(messy)
    assert "--encoding" in words(messy)


def test_independent_rows_get_an_interval_and_no_gap():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=400)})
    table["y"] = table["x"] + rng.normal(size=400)
    result = report(table, target="y")
    assert result.interval.low < 1 < result.interval.high  # the noise's standard deviation
    assert (result.to_dict()["gap"], result.to_dict()["interval"]["model"]) == (None, "linear")
    assert "constant" not in as_json(result)["could_be_best"]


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
    with pytest.raises(TypeError, match="'decimal'"):
        report(make_table(), target="y", decimals=",")
    with pytest.raises(TypeError, match="Pass a pandas DataFrame"):
        report(make_table().to_numpy(), target="y")
    with pytest.raises(ValueError, match="name of the baseline"):
        report(make_table().assign(constant=1), target="y", prediction="constant")


def test_where_there_is_no_interval_the_report_says_why():
    result = report(make_table(240, n_groups=2), target="y", group="clinic", models=LINE)
    assert result.interval is None
    assert as_json(result)["interval_note"].replace("`", "") in words(result)


def test_a_name_that_two_columns_share_is_an_error_only_where_it_is_used(tmp_path):
    table = make_table(240).dropna()[["x", "size", "y", "y"]].set_axis(list("rryy"), axis=1)
    table.to_csv(tmp_path / "a.csv", index=False)
    for source in (table, tmp_path / "a.csv"):
        with pytest.raises(ValueError, match=r"'y \(column 3\)' or 'y \(column 4\)'"):
            report(source, target="y")
        models = {"line": LinearRegression()}
        result = report(source, target="y (column 3)", models=models)
        assert result.columns.query("use == 'feature'").index.tolist() == [
            *("r (column 1)", "r (column 2)")
        ]
        reproduce(result, table=table, models=models)


def test_an_excluded_column_keeps_its_type_and_cannot_stop_the_reading(tmp_path):
    table = make_table(240).assign(due="01/02/2024", seat="12 A")
    table.to_csv(tmp_path / "a.csv", index=False, na_rep="NA")
    excluded = ["x", "day", "due", "seat"]
    result = report(tmp_path / "a.csv", target="y", exclude=excluded, models=LINE)
    assert result.columns["type"][excluded].tolist() == ["number", "date", "text", "number"]
    assert result.columns["missing"]["x"] == table["x"].isna().sum()
    assert "reading" not in codes(result)
    reproduce(result, models=LINE)


def test_coordinates_are_put_in_order_and_taken_for_degrees_by_their_names():
    table = make_table(240).assign(lat=np.linspace(50, 51, 240), lon=np.tile([100, 101, 102], 80))
    table["y"] = table["y"] > table["y"].median()
    result = report(table, target="y", coords=["lat", "lon"], metric="roc_auc")
    assert "coords=table[['lon', 'lat']], lonlat=True" in " ".join(result.script.split())
    reproduce(result, table=table)
    assert [axes.get_title() for axes in result.plot_splits().axes] == ["Ordinary CV", "Spatial CV"]


def test_paths_get_credit_for_their_shared_levels():
    labels = ["St. Ives > a"] * 29 + ["St. Ives>a"] + ["St. Ives > b"] * 10 + ["St. Just > c"] * 10
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=250), "y": labels * 5})
    result = report(table, target="y", hierarchy=">")
    # The commonest class has two levels right in 3 of 5 rows, one in 1 of 5, and none in the rest.
    assert result.estimates.loc["constant"].tolist() == pytest.approx([0.7, 0.7])
    assert "Stratified" in as_json(result)["schemes"]["structured"]["cv"]
    assert "Stratified" not in as_json(result)["schemes"]["ordinary"]["cv"]
    assert result.verdict == "none_beats_constant"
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
def test_repeats_follow_the_rule_in_the_manual(n_rows, n_classes, n_repeats):
    table = make_table(n_rows, n_groups=11).assign(y=np.arange(n_rows) % n_classes)
    result = report(table, target="y", group="clinic", models={"guess": DummyClassifier()})
    assert result.evaluations["guess"].n_fits == 5 * n_repeats
    assert (f"{n_repeats} of 10" in words(result.section("splits"))) == (n_repeats < 10)


def test_copies_of_rows_are_held_out_together_and_set_beside_ordinary_cv():
    table = pd.concat([make_table(200).dropna()[["x", "y"]]] * 2, ignore_index=True)
    models = {"memory": DecisionTreeRegressor(random_state=0)}
    result = report(table, target="y", models=models)
    assert (
        result.estimates.loc["memory", "structured"]
        > 1.5 * result.estimates.loc["memory", "ordinary"]
    )
    assert result.verdict == "none_beats_constant"
    reproduce(result, table=table, models=models)
    assert list(report(table, target="y", models=models, new="rows").estimates) == ["ordinary"]
