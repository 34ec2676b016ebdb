"""Columns of predictions, as other programs and people leave them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_tools import as_json, codes, reproduce
from scipy.special import expit
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from geval import report

pytestmark = pytest.mark.filterwarnings("error")

ROW = np.arange(100)
ODDS = np.random.default_rng(0).normal(size=100) * 2
EVENT = np.random.default_rng(1).random(100) < expit(ODDS)


@pytest.fixture(params=["frame", "csv", "xlsx"])
def score(request, tmp_path):
    """Report on a table as it is or as a file, and check the report's script."""

    def score(columns, **options):
        table = source = pd.DataFrame(columns)
        if request.param != "frame":
            source = tmp_path / f"a.{request.param}"
            (table.to_csv if request.param == "csv" else table.to_excel)(source, index=False)
        options = {"prediction": [name for name in columns if name != "y"]} | options
        result = report(source, target="y", **options)
        reproduce(result, table=table)
        return result

    return score


def scores(result):
    return result.estimates["given"].drop("constant").to_dict()


def mistakes(result):
    return {f.facts["column"]: f.facts for f in result.findings if f.code == "counted_as_mistakes"}


@pytest.mark.parametrize("classes", [list("ABCD"), [0, 1], [True, False], list(range(100))])
def test_a_blank_is_a_mistake_of_its_own_model(score, classes):
    y = pd.Series(classes * (100 // len(classes)), dtype=object)
    wrong = pd.Series(np.roll(y, 1))
    columns = {"y": y, "a": y.where(ROW < 57, wrong).mask(ROW >= 60), "b": y.where(ROW < 80, wrong)}
    result = score(columns, metric="accuracy")
    assert scores(result) == pytest.approx({"a": 0.57, "b": 0.8})
    assert mistakes(result) == {"a": {"column": "a", "n_blank": 40, "others": {}}}
    assert (result.model, as_json(result)["rows_used"]) == ("b", 100)


@pytest.mark.parametrize("metric", ["sensitivity", "specificity", "balanced_accuracy"])
@pytest.mark.parametrize("answer", [int, lambda y: 0.1 + 0.8 * y], ids=["class", "probability"])
def test_no_metric_rewards_a_blank(score, metric, answer):
    y = pd.Series(ROW % 2)
    result = score({"y": y, "a": y.map(answer).mask(ROW >= 70)}, metric=metric)
    assert scores(result) == pytest.approx({"a": 0.7})


def test_a_blank_path_shares_no_level(score):
    y = pd.Series(["bird/owl", "fish/cod"] * 50)
    result = score({"y": y, "a": y.mask(ROW >= 70)}, hierarchy="/", metric="h_recall_micro")
    assert scores(result) == pytest.approx({"a": 0.7})


@pytest.mark.parametrize(
    ("y", "metric"), [(ODDS, None), (EVENT, None), (EVENT, "brier"), (EVENT, "roc_auc")]
)
def test_a_blank_number_is_refused(score, y, metric):
    with pytest.raises(ValueError, match="'a' is blank in 5 rows"):
        score({"y": y, "a": pd.Series(expit(ODDS)).mask(ROW < 5), "b": 0.5}, metric=metric)


@settings(max_examples=20)
@given(
    other=st.lists(
        st.sampled_from([0, 1, "1", 1.0, True, None, "unsure"]), min_size=12, max_size=12
    ),
    metric=st.sampled_from(["error_rate", "f1", "mcc", "balanced_accuracy"]),
)
def test_a_score_never_depends_on_another_column(other, metric):
    table = pd.DataFrame({"y": [0, 1] * 7, "a": [0, 1] * 5 + [1, 0, None, 1], "b": [*other, 0, 1]})
    alone, beside = (
        report(table, target="y", prediction=p, metric=metric) for p in ("a", ["b", "a"])
    )
    assert scores(alone)["a"] == scores(beside)["a"]


@pytest.mark.parametrize(
    ("truth", "said"),
    [
        ([0, 1], [0, 1]),
        ([0, 1], ["0.0", "1.0"]),
        ([False, True], [0, 1]),
        ([0, 1], [False, True]),
        ([False, True], ["FALSE", "TRUE"]),
        ([1.5, 2.5], [1.5, 2.5]),
        ([3, 12, "Paris", "Rome"], [3.0, 12.0, "Paris", "Rome"]),
    ],
)
@pytest.mark.parametrize("n_unsure", [0, 1])
def test_the_target_and_the_predictions_are_typed_together(score, truth, said, n_unsure):
    n_times = 100 // len(truth)
    predicted = ["unsure"] * n_unsure + (said * n_times)[n_unsure:]
    result = score({"y": truth * n_times, "a": predicted}, metric="error_rate")
    assert scores(result) == {"a": n_unsure / 100}
    assert [facts["others"] for facts in mistakes(result).values()] == [{"unsure": 1}] * n_unsure
    assert "reading" not in codes(result)


def test_codes_that_are_equal_as_numbers_stay_apart(score):
    columns = {"y": ["1.1", "1.10", "V30", "1.10"] * 25, "a": ["1.1", "1.10", "1.1", "1.1"] * 25}
    assert scores(score(columns)) == {"a": 0.5}


@pytest.mark.parametrize(
    ("truth", "said", "shown"),
    [
        ([-1, 1], [0, 1], "-1.*0"),
        (["died", "lived"], ["Died", "lived"], "'died'.*'Died'"),
        (["no", "yes"], [0, 1], "'no'.*0"),
        ([1, 2, 3, 4], [0, 1, 2, 3], "4.*0"),
    ],
)
def test_another_coding_of_the_classes_is_refused_with_both(score, truth, said, shown):
    with pytest.raises(ValueError, match=shown):
        score({"y": truth * 20, "a": said * 20})


def test_an_answer_in_place_of_a_whole_class_can_be_declared_blank(tmp_path):
    table = pd.DataFrame({"y": [0, 1] * 20, "a": [0, "unsure"] * 20})
    table.to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match="--missing unsure"):
        report(path, target="y", prediction="a")
    assert scores(report(path, target="y", prediction="a", missing="unsure")) == {"a": 0.5}


@pytest.mark.parametrize("values", [ODDS, np.clip(ODDS + 5, 1, 10).round(), 100 * expit(ODDS)])
def test_any_score_can_be_ranked(score, values):
    columns = {"y": EVENT.astype(int), "a": values, "b": expit(-ODDS)}
    with pytest.raises(ValueError, match="--metric roc_auc"):
        score(columns)
    for name, func in {
        "roc_auc": roc_auc_score,
        "average_precision": average_precision_score,
    }.items():
        result = score(columns, metric=name)
        assert scores(result) == pytest.approx({n: func(EVENT, columns[n]) for n in "ab"})
        assert as_json(result)["error_rate"] is None


def test_the_event_comes_from_the_option_or_from_the_column_s_name(score):
    y, options = np.where(EVENT, "fraud", "ok"), {"metric": "average_precision"}
    with pytest.raises(ValueError, match="--positive"):
        score({"y": y, "risk": ODDS}, **options)
    expected = pytest.approx(average_precision_score(EVENT, ODDS))
    assert scores(score({"y": y, "risk": ODDS}, positive="fraud", **options))["risk"] == expected
    assert scores(score({"y": y, "p_fraud": expit(ODDS)}, **options))["p_fraud"] == expected


def test_the_metric_decides_the_task(score):
    columns = {"y": EVENT.astype(int), "a": expit(ODDS)}
    for metric, task in {"brier": "classification", "mse": "regression"}.items():
        figures = as_json(score(columns, metric=metric))
        assert figures["task"] == task
        assert figures["estimate"] == pytest.approx(brier_score_loss(EVENT, expit(ODDS)))


def test_an_outcome_of_one_half_is_named_and_the_advised_metric_scores_it(score):
    columns = {"y": np.where(ROW < 3, 0.5, EVENT), "a": expit(ODDS)}
    with pytest.raises(ValueError, match=r"0\.5 in 3 rows.*--metric mse"):
        score(columns, metric="brier")
    expected = np.mean((columns["y"] - columns["a"]) ** 2)
    assert scores(score(columns, metric="mse")) == pytest.approx({"a": expected})


@pytest.mark.parametrize("step", [7, 0.25])
def test_accuracy_on_numeric_answers_is_the_share_of_exact_matches(score, step):
    y = ROW * step
    columns = {"y": y, "a": np.where(ROW < 64, y, y + 0.1), "b": [*y[:99].tolist(), "no idea"]}
    assert scores(score(columns, metric="accuracy")) == pytest.approx({"a": 0.64, "b": 0.99})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("question_id", np.arange(240) % 30),
        ("sample_id", np.random.default_rng(0).integers(30, size=240)),
        ("q", np.arange(240) % 30),
        ("q", np.sort(np.random.default_rng(0).integers(30, size=240))),
        ("prompt", [f"What is {row % 30} + 1?" for row in range(240)]),
    ],
)
def test_a_possible_group_is_pointed_out_whatever_its_name(name, values):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({name: values, "y": rng.integers(2, size=240), "a": [0, 1] * 120})
    table = table.assign(row_id=range(240), age=rng.integers(20, 80, 240), split=["a", "b"] * 120)
    (remark,) = as_json(report(table, target="y", prediction="a"))["undeclared"]
    assert repr(name) in remark
    declared = report(table, target="y", prediction="a", group=name)
    assert (as_json(declared)["undeclared"], declared.interval.n_units) == ([], 30)
