"""Which class is the event, and which class a column of probabilities is for."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import geval
from geval import evaluate, score

rng = np.random.default_rng(0)
X = rng.normal(size=(300, 1))
RISK = expit(3 * X[:, 0] - 3)
IS_FRAUD = rng.random(300) < RISK
LABELS = np.where(IS_FRAUD, "fraud", "ok")
AUC, PRECISION = (
    metrics.roc_auc_score(IS_FRAUD, RISK),
    metrics.average_precision_score(IS_FRAUD, RISK),
)
OF_AN_EVENT = ["average_precision", "sensitivity", "f1", "calibration_intercept"]
OF_AN_EVENT += [metrics.precision_score, metrics.average_precision_score]


@pytest.mark.parametrize(
    "form",
    [
        {"proba": pd.DataFrame({"fraud": RISK})},
        {"proba": pd.Series(RISK, name="P(Fraud)")},
        {"decision": pd.Series(X[:, 0], name="fraud_score")},
        {"proba": RISK, "positive": "fraud"},
        {"proba": RISK, "classes": ["ok", "fraud"]},
        {"proba": pd.Series(1 - RISK, name="ok"), "positive": "fraud"},
        {"proba": pd.DataFrame({"p_ok": 1 - RISK, "p_fraud": RISK}), "positive": "fraud"},
        {"proba": np.column_stack([1 - RISK, RISK]), "classes": ["ok", "fraud"]},
    ],
)
def test_every_way_to_name_the_event_gives_its_scores(form):
    result = score(LABELS, metrics=["roc_auc", "average_precision"], **form)
    assert result.scores.tolist() == pytest.approx([AUC, PRECISION])
    assert result.positive == "fraud"


@pytest.mark.parametrize("column", [RISK, pd.Series(RISK, name="not_fraud"), pd.DataFrame(RISK)])
def test_a_lone_column_that_names_no_class_is_an_error(column):
    with pytest.raises(ValueError, match="positive='fraud' or positive='ok'"):
        score(LABELS, proba=column, metrics="roc_auc")


@pytest.mark.parametrize(
    "pair", [(0, 1), (-1, 1), (False, True), ("no", "yes"), ("No", "YES"), (0.0, 1.0), ("0", "1")]
)
def test_customary_labels_need_no_event(pair):
    y = np.array(pair)[IS_FRAUD * 1]
    for column in (RISK, pd.DataFrame(RISK)):
        assert score(y, proba=column, metrics="average_precision").estimate == pytest.approx(
            PRECISION
        )


@pytest.mark.parametrize("metric", OF_AN_EVENT)
@pytest.mark.parametrize("labels", [LABELS, IS_FRAUD + 1])
def test_a_score_that_depends_on_the_event_asks_for_it(metric, labels):
    options = {"metrics": metric, "cv": [(np.arange(150), np.arange(150, 300))]}
    with pytest.raises(ValueError, match="positive="):
        evaluate(LogisticRegression(), X, labels, **options)
    named = evaluate(LogisticRegression(), X, labels, positive=labels[IS_FRAUD][0], **options)
    expected = evaluate(LogisticRegression(), X, IS_FRAUD, **options).estimate
    assert named.estimate == pytest.approx(expected, abs=1e-3)


def test_a_score_that_treats_both_classes_alike_needs_no_event():
    alike = ["roc_auc", "brier", "mcc", "calibration_slope", "balanced_accuracy"]
    result = evaluate(LogisticRegression(), X, LABELS, metrics=alike, cv=3)
    assert result.positive is None
    with pytest.raises(ValueError, match="label='ok'"):
        result.calibration()


def test_one_of_three_classes_can_be_the_event():
    y, said = list("aabbcccc"), list("abbbccca")
    assert score(y, said, metrics="sensitivity", positive="c").estimate == 0.75
    with pytest.raises(ValueError, match="positive="):
        score(y, said, metrics="sensitivity")


def test_the_report_asks_for_the_event_too():
    table = pd.DataFrame({"y": LABELS, "risk": RISK})
    options = {"target": "y", "metric": "average_precision"}
    for source in ({"prediction": "risk"}, {"models": {"logistic": LogisticRegression()}}):
        with pytest.raises(ValueError, match="positive"):
            geval.report(table, **source, **options)
    found = geval.report(table, prediction="risk", positive="fraud", **options)
    assert found.interval.estimate == pytest.approx(PRECISION)


@pytest.mark.parametrize(
    ("options", "way_out"),
    [
        ({"positive": "Fraud"}, "Did you mean 'fraud'"),
        ({"classes": ["fraud", "ok"], "positive": "fraud"}, "Put the event last"),
        ({"classes": ["ok", "fine"]}, "List each class once"),
    ],
)
def test_a_declaration_that_does_not_fit_is_an_error(options, way_out):
    with pytest.raises(ValueError, match=way_out):
        score(LABELS, proba=RISK, **options)


@pytest.mark.parametrize(
    ("truth", "said"),
    [
        ([-1, 1, 1], [0, 1, 1]),
        ([1, 2, 3], [0, 1, 2]),
        (["died", "lived", "lived"], ["Died", "Lived", "Lived"]),
        (["died", "lived", "died"], ["died", "lived", "died "]),
        (["0", "1", "1"], [0, 1, 1]),
        (list(range(1, 31)), list(range(30))),
    ],
)
def test_labels_that_differ_are_shown(truth, said):
    with pytest.raises(ValueError, match="same labels") as error:
        score(truth * 5, said * 5, metrics="accuracy")
    assert repr(next(label for label in said if label not in truth)) in str(error.value)


def test_a_further_class_is_only_a_mistake():
    assert score(list("aabb"), list("aabx")).estimate == 0.25
    assert score(list("aabb"), list("aaxx"), classes=list("abx")).estimate == 0.5
    assert score([1, 1, 1, 1], [1, 0, 0, 0]).estimate == 0.75


def test_tied_probabilities_at_either_end_keep_their_bins():
    curve = score([1] * 40 + [0] * 60, proba=[0] * 60 + [1] * 40).calibration()
    assert curve["predicted"].tolist() == [0, 1]
    assert curve["observed"].tolist() == pytest.approx([2 / 3, 0])
    mostly_sure = score([1] * 40 + [0] * 60, proba=[0] * 5 + [1] * 95).calibration()
    assert mostly_sure["n"].tolist() == [5, 95]
