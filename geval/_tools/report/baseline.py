"""The constant prediction that a model has to beat."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from geval._tools.report.question import Question
from geval._tools.tables.messages import quote
from geval.metrics import Metric


def choose_baseline(question: Question, metric: Metric) -> tuple[Any, str]:
    """Return the kind of constant that the metric likes best, and what it predicts in words.

    Otherwise a model could win the mean absolute error by knowing only the median, or the F1 score
    by always predicting the event.
    """
    if metric.response != "predict":
        return DummyClassifier(), "the shares of the classes"
    if not question.classifies:
        options = {"the mean": DummyRegressor(), "the median": DummyRegressor(strategy="median")}
    else:
        options = {"the commonest class": DummyClassifier()}
        if metric.event is not None:
            always = DummyClassifier(strategy="constant", constant=metric.event)
            options[f"the class {quote(metric.event)}"] = always

    def loss(words: str) -> float:
        predicted = fit_to_all(options[words], question).predict(question.y)
        score = metric(question.y.to_numpy(), predicted, sample_weight=question.weights)
        return np.nan_to_num(metric.sign() * score, nan=np.inf)

    best = min(options, key=loss) if len(options) > 1 else next(iter(options))
    return options[best], best


def fit_to_all(baseline: Any, question: Question) -> Any:
    """A constant ignores its features, so the target stands in for them."""
    return baseline.fit(question.y, question.y, sample_weight=question.weights)
