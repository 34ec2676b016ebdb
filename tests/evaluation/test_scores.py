"""`evaluate` gives the right numbers, for every kind of input."""

import numpy as np
import pandas as pd
import pytest
from finding_tools import warns_of
from scipy import sparse
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import ExtraTreeRegressor

import geval

X, y = make_regression(47, 3, noise=20, random_state=0)
CV = KFold(5, shuffle=True, random_state=0)
NAMES = {
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "r2": "r2",
}


def test_mean_aggregation_equals_scikit_learn():
    result = geval.evaluate(Ridge(), X, y, cv=CV, metrics=list(NAMES), aggregate="mean")
    for name, scoring in NAMES.items():
        theirs = np.abs(cross_val_score(Ridge(), X, y, cv=CV, scoring=scoring))
        np.testing.assert_allclose(result.folds[name], theirs)
        assert result.scores[name] == pytest.approx(theirs.mean())
    assert result.estimate == result.scores["mse"]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_classification_metrics_equal_scikit_learn(n_classes):
    X, codes = make_classification(90, 6, n_informative=4, n_classes=n_classes, random_state=0)
    y, model = np.array(["z", "m", "a"])[codes], LogisticRegression()
    names = ["error_rate", "accuracy", "f1_macro", "log_loss", "brier", "roc_auc"]
    result = geval.evaluate(model, X, y, cv=CV, metrics=names)
    labels = cross_val_predict(model, X, y, cv=CV)
    shares = cross_val_predict(model, X, y, cv=CV, method="predict_proba")
    squares = ((shares - pd.get_dummies(y).to_numpy()) ** 2).sum(axis=1).mean()
    areas, pairs = np.empty((2, n_classes, CV.get_n_splits()))
    for fold, (_, test) in enumerate(CV.split(X)):
        for column, label in enumerate(np.unique(y)):
            areas[column, fold] = metrics.roc_auc_score(y[test] == label, shares[test, column])
            pairs[column, fold] = np.sum(y[test] == label) * np.sum(y[test] != label)
    expected = [
        metrics.zero_one_loss(y, labels),
        metrics.accuracy_score(y, labels),
        metrics.f1_score(y, labels, average="macro"),
        metrics.log_loss(y, shares),
        squares if n_classes > 2 else metrics.brier_score_loss(y == "z", shares[:, 1]),
        np.average(areas, weights=pairs, axis=1).mean(),
    ]
    np.testing.assert_allclose(result.scores, expected)
    assert result.aggregate["roc_auc"] == "pairs"
    by_fold = geval.evaluate(model, X, y, cv=CV, metrics="roc_auc", aggregate="mean").estimate
    assert by_fold == pytest.approx(
        cross_val_score(model, X, y, cv=CV, scoring="roc_auc_ovr").mean()
    )
    by_function = geval.evaluate(model, X, y, cv=CV, metrics=metrics.roc_auc_score)
    assert by_function.estimate == pytest.approx(expected[-1])


def test_pooling_scores_each_repeat_and_then_averages():
    cv = RepeatedKFold(n_splits=4, n_repeats=3, random_state=0)
    splits = list(cv.split(X))
    repeats = [cross_val_predict(Ridge(), X, y, cv=splits[i : i + 4]) for i in (0, 4, 8)]
    result = geval.evaluate(Ridge(), X, y, cv=cv, metrics="rmse")
    expected = np.mean([metrics.root_mean_squared_error(y, values) for values in repeats])
    assert result.estimate == pytest.approx(expected)
    assert result.folds["repeat"].tolist() == [0] * 4 + [1] * 4 + [2] * 4
    assert result.folds["fold"].tolist() == [0, 1, 2, 3] * 3


def test_each_subsample_is_a_repeat_even_if_test_sets_do_not_overlap():
    result = geval.evaluate(Ridge(), X, y, cv=ShuffleSplit(6, test_size=1, random_state=0))
    assert result.folds["repeat"].tolist() == list(range(6))


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, pd.DataFrame, sparse.coo_matrix, sparse.csr_array]
)
@pytest.mark.parametrize("convert_y", [list, pd.Series, pd.DataFrame, lambda y: y[:, None]])
def test_containers_give_the_same_estimate(convert, convert_y):
    model = Ridge(solver="lsqr", tol=1e-12)
    expected = geval.evaluate(model, X, y, cv=CV).estimate
    assert geval.evaluate(model, convert(X), convert_y(y), cv=5, random_state=0).estimate > 0
    assert geval.evaluate(model, convert(X), convert_y(y), cv=CV).estimate == pytest.approx(
        expected
    )


def test_a_pipeline_gets_the_frame_and_predictions_keep_its_index():
    frame = pd.DataFrame({"x": X[:, 0], "kind": list("ab") * 23 + ["a"]}, index=np.arange(47) * -3)
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(encode, Ridge())
    predictions = geval.evaluate(model, frame, y, cv=CV).predictions.loc[frame.index]
    np.testing.assert_allclose(predictions["y_pred"], cross_val_predict(model, frame, y, cv=CV))
    np.testing.assert_array_equal(predictions["y_true"], y)


def test_a_list_of_documents():
    texts, labels = ["good fine", "bad poor"] * 10, ["yes", "no"] * 10
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    assert geval.evaluate(model, texts, labels, cv=2).estimate == 0


def test_a_precomputed_kernel_is_cut_both_ways():
    result = geval.evaluate(KernelRidge(kernel="precomputed"), X @ X.T, y, cv=CV)
    assert result.estimate == pytest.approx(geval.evaluate(KernelRidge(), X, y, cv=CV).estimate)


def test_several_outputs():
    both = geval.evaluate(Ridge(), X, pd.DataFrame({"a": y, "b": 3 * y}), cv=CV)
    assert both.estimate == pytest.approx(5 * geval.evaluate(Ridge(), X, y, cv=CV).estimate)
    assert {"y_true_a", "y_pred_b"} <= set(both.predictions)


def test_r2_under_leave_one_out_is_pooled():
    x = np.arange(6.0)[:, None]
    arguments = (LinearRegression(), x, 2 * x[:, 0])
    assert geval.evaluate(*arguments, cv=LeaveOneOut(), metrics="r2").estimate == pytest.approx(1)
    with pytest.raises(ValueError, match=r"'r2' is undefined on fold 0 .* aggregate='pooled'"):
        geval.evaluate(*arguments, cv=LeaveOneOut(), metrics="r2", aggregate="mean")


def test_auc_under_leave_one_out_is_an_error():
    with pytest.raises(ValueError, match="'roc_auc' is undefined on fold 0"):
        geval.evaluate(DummyClassifier(), X, y > 0, cv=LeaveOneOut(), metrics="roc_auc")


def test_probabilities_are_aligned_when_training_rows_lack_a_class():
    labels = list("abcabb")
    with warns_of("class_not_trained", classes=["c"]):
        result = geval.evaluate(DummyClassifier(), X[:6], labels, cv=KFold(2), metrics="log_loss")
    shares = result.predictions[["proba_a", "proba_b", "proba_c"]]
    np.testing.assert_allclose(shares, [[1 / 3, 2 / 3, 0]] * 3 + [[1 / 3] * 3] * 3)
    assert result.estimate == pytest.approx(metrics.log_loss(labels, shares))


def test_a_missing_class_in_the_middle_keeps_its_column():
    with warns_of("class_not_trained", classes=["b"]):
        result = geval.evaluate(
            DummyClassifier(), X[:6], list("abcacc"), cv=KFold(2), metrics="brier"
        )
    np.testing.assert_allclose(result.predictions.iloc[0, -3:].astype(float), [1 / 3, 0, 2 / 3])


def test_own_metrics():
    worst = geval.Metric(lambda t, p: p.max(), name="top", response="proba")
    result = geval.evaluate(
        DummyClassifier(), X, y > 0, cv=CV, metrics=[lambda t, p: len(t), worst]
    )
    assert result.scores["lambda"] == 47
    assert result.scores["top"] == result.predictions.filter(like="proba").max().max()


def test_a_seed_fixes_splitter_and_model_whatever_the_number_of_jobs():
    model, cv = ExtraTreeRegressor(), KFold(3, shuffle=True)
    first, second, other = (
        geval.evaluate(model, X, y, cv=cv, n_jobs=jobs, random_state=seed)
        for jobs, seed in [(1, 4), (2, 4), (1, 5)]
    )
    pd.testing.assert_frame_equal(first.predictions, second.predictions)
    assert first.estimate != other.estimate
    assert (model.random_state, cv.random_state, hasattr(model, "tree_")) == (None, None, False)


def test_the_result_shows_itself_and_claims_no_standard_error():
    result = geval.evaluate(DummyRegressor(), X, y, metrics={"<b>": "mae"}, random_state=0)
    for shown in (repr(result), result._repr_html_()):
        assert f"{result.estimate:.3g}" in shown
        assert "new rows like these" in shown
        assert "standard error" not in shown
        assert "±" not in shown
    assert "<b>" not in result._repr_html_()
