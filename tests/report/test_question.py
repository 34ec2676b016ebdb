"""What the report makes of a table before it fits anything, and whether its advice works."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from report_tools import codes, make_table, question_for
from sklearn.linear_model import Ridge

pytestmark = pytest.mark.filterwarnings("error")


def suspicions(question):
    return {name: use.suspicion for name, use in question.uses.items() if use.suspicion}


def test_ids_and_dates_are_pointed_out_and_declared_columns_are_no_features():
    table = make_table().assign(
        row=range(120),
        patientId=np.arange(120) // 4,
        stamp=20240101 + np.arange(120) % 28,
        code=[f"k{row % 30}" for row in range(120)],
        year=[2020, 2021] * 60,
        same=1,
        paid=[0, 1] * 60,
    )
    question = question_for(table, group="clinic")
    assert question.features == ["x", "size", "colour", "code", "year", "paid"]
    assert list(suspicions(question)) == ["day", "row", "patientId", "stamp", "code", "year"]
    asked = question_for(table, group="clinic", include=["clinic", "day"], exclude=["x"])
    assert asked.features[:3] == ["clinic", "day", "size"]


def test_the_task_is_guessed_and_can_be_overridden():
    table = make_table().assign(y=[1, 2, 3] * 40)
    assert question_for(table).task == "classification"
    assert question_for(table, task="regression").task == "regression"
    assert question_for(table, metric="mae").task == "regression"
    assert question_for(make_table()).task == "regression"
    assert question_for(table.assign(y=["01", "02"] * 60), task="regression").y.sum() == 180


@pytest.mark.parametrize(
    ("changes", "options", "said"),
    [
        ({}, {"group": "y"}, "both the target and the group"),
        ({}, {"include": ["y"]}, "'y' is the target"),
        ({}, {"exclude": ["x", "size", "colour", "clinic"]}, "No column is left"),
        ({}, {"metric": "accuracy"}, "--metric rmse"),
        ({}, {"metric": "acuracy"}, "'accuracy'"),
        ({}, {"metric": "h_f1_micro"}, "--hierarchy"),
        ({}, {"metric": "brier", "task": "regression"}, "--task regression.*--metric brier"),
        ({}, {"task": "classification"}, "classes in 120 rows, and the limit is 60"),
        ({}, {"weights": "size"}, "'size' must hold positive numbers"),
        ({}, {"coords": ["size", "colour"]}, "'colour' must hold finite numbers"),
        ({}, {"time": ["day", "x"]}, "Name one column with --time"),
        ({}, {"models": {"a": Ridge()}, "prediction": "x"}, "cannot be compared with models"),
        ({}, {"models": {"a": Ridge()}, "task": "classification"}, "--task classification"),
        ({}, {"models": {}}, "has no model"),
        ({}, {"prediction": "colour"}, "'colour' must hold finite numbers"),
        ({}, {"lonlat": True}, "Name two columns"),
        ({}, {"time": "colour"}, "'colour' must hold dates or numbers"),
        ({"y": ["a.b", "a.c"] * 60}, {"hierarchy": "/"}, "No label in 'y' contains '/'"),
        ({"y": ["a//b", "a/c"] * 60}, {"hierarchy": "/"}, "'a//b' in 'y' has an empty level"),
        ({"y": ["a"] * 119 + ["b"]}, {}, "only 'a' has more than one row"),
        ({"y": [np.inf, *range(119)]}, {}, "must hold finite numbers, but it has 'inf'"),
        ({"y": [1, 2] + [np.nan] * 118}, {}, "120 rows, 2 with a value in 'y'"),
    ],
)
def test_a_question_without_an_answer_is_refused_before_any_fit(changes, options, said):
    with pytest.raises(ValueError, match=said):
        question_for(make_table().assign(**changes), **options)


@pytest.mark.parametrize("column", ["y", "x"])
def test_a_stray_word_does_not_turn_numbers_into_categories(tmp_path, column):
    table = make_table().astype({column: object})
    table.loc[5, column] = "about 3"
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match=f"'{column}' holds numbers, but 'about 3' in line 7"):
        question_for(tmp_path / "a.csv")
    settled = question_for(tmp_path / "a.csv", missing=["about 3"])
    assert settled.table[column].dtype == float


@pytest.mark.parametrize("column", ["x", "y"])
@pytest.mark.parametrize(
    ("code", "top"), [(-200, 10), (-200, 2000), (-1, 90), (999, 90), (-99.9, 5)]
)
def test_a_code_for_missing_values_is_named_and_can_be_declared(tmp_path, column, code, top):
    values = np.linspace(1, top, 120).round(2)
    values[::5] = code
    make_table().assign(**{column: values}).to_csv(tmp_path / "a.csv", index=False)
    (finding,) = question_for(tmp_path / "a.csv").findings
    assert (finding.code, finding.facts) == ("missing_code", {"column": column, "value": code})
    assert f"--missing {code}" in finding.message
    settled = question_for(tmp_path / "a.csv", missing=code)
    assert (settled.n_missing[column], "missing_code" in codes(settled)) == (24, False)


@pytest.mark.parametrize(
    "values",
    [
        [-1, 0, 1, 2, 3, 4] * 20,
        [0] * 60 + list(range(500, 560)),
        [100, 150, 200, 250, 300, 1200] * 20,
        np.minimum(np.arange(120), 99),
    ],
)
def test_scales_zeros_large_groups_and_capped_values_are_no_codes(values):
    assert codes(question_for(make_table().assign(x=values))) == []


@pytest.mark.parametrize("name", ["patientid", "patient_no", "hospital_code", "Hospital name"])
def test_a_name_of_a_group_is_pointed_out_and_can_be_declared(name):
    table = make_table().rename(columns={"clinic": name}).assign(**{name: np.arange(120) % 6})
    assert "--group" in suspicions(question_for(table))[name]
    assert name not in suspicions(question_for(table, group=name))


@pytest.mark.parametrize("kind", [float, Decimal])
def test_numbers_that_are_stored_as_objects_are_numbers(kind):
    table = make_table().dropna()
    objects = {n: pd.Series([kind(str(v)) for v in table[n]], table.index, object) for n in "xy"}
    question = question_for(table.assign(**objects))
    assert question.task == "regression"
    pd.testing.assert_frame_equal(question.table, table)


@pytest.mark.parametrize("clock", ["%H.%M.%S", "%H:%M", "%I:%M %p"])
def test_beside_a_time_of_day_only_the_date_is_advised_as_the_time(tmp_path, clock):
    hours = pd.date_range("2024-01-10", periods=120, freq="h")
    table = make_table().drop(columns=["day", "clinic"])
    table = table.assign(Date=hours.strftime("%d/%m/%Y"), Time=hours.strftime(clock))
    table.to_csv(path := tmp_path / "a.csv", sep=";", index=False)
    assert list(suspicions(question_for(path))) == ["Date"]
    with pytest.raises(ValueError, match="or pass --time Date"):
        question_for(path, time="Time")
    assert question_for(path, time="Date").declared == {"time": "Date"}


def test_dates_that_would_be_refused_come_with_the_way_to_write_them():
    table = make_table().assign(day=lambda t: t["day"].dt.strftime("%d/%m/%Y"))
    assert "write it as numbers or as 2024-01-31, and" in suspicions(question_for(table))["day"]
    assert question_for(table.assign(day=make_table()["day"].astype(str)), time="day").declared


def test_the_ways_out_of_refusals_work():
    table = make_table()
    with pytest.raises(ValueError, match="--include"):
        question_for(table[["day", "y"]])
    assert question_for(table[["day", "y"]], include="day").features == ["day"]
    table["y"] = [f"{row:03}" for row in range(120)]
    with pytest.raises(ValueError, match="--task regression"):
        question_for(table)
    assert question_for(table, task="regression").y.max() == 119


def test_coordinates_are_advised_and_their_unit_can_be_overruled():
    table = make_table().assign(lat=np.linspace(50, 51, 120), lon=np.tile([100, 101, 102], 40))
    assert "--coords" in suspicions(question_for(table))["lat"]
    assert "pass --planar" in question_for(table, coords=["lon", "lat"]).notes[0]
    assert question_for(table, coords=["lon", "lat"], lonlat=False).settings == {}


def test_a_group_called_na_is_kept_aloud_and_can_be_declared_missing(tmp_path):
    make_table().replace({"clinic": {"c0": "NA"}}).to_csv(path := tmp_path / "a.csv", index=False)
    assert "pass --missing NA" in question_for(path, group="clinic").findings[0].message
    assert len(question_for(path, group="clinic", missing="NA").y) == 100
