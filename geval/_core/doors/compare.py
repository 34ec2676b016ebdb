"""`compare`: test whether two learners have different errors."""

from typing import Any, Unpack

from geval._base.checks import RandomState, as_generator, as_seed, check_choice
from geval._base.findings import announce
from geval._base.text import metric_words
from geval._core.data import check_data
from geval._core.design.design import choose_design
from geval._core.fitting.engine import Engine
from geval._core.fitting.models import are_classifiers, read_one_metric
from geval._core.inference import unit_t
from geval._core.inference.limits import limits, p_value
from geval._core.inference.methods import COMPARISONS, SUBSAMPLE_TEST_SHARE
from geval._core.inference.refitting import Refitting, check_level, check_method_draws_splits
from geval._core.inference.repeating import run_repeated
from geval._core.inference.results import Comparison
from geval._core.structure import StructureKeywords, takes_structure

_TEST_SHARES = {"corrected_t": SUBSAMPLE_TEST_SHARE, "5x2cv": 0.5}


@takes_structure
def compare(
    model_a: Any,
    model_b: Any,
    X: Any,
    y: Any,
    *,
    method: str = "auto",
    level: float = 0.95,
    metric: Any = None,
    cv: Any = None,
    weighted_fit: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = None,
    **structure: Unpack[StructureKeywords],
) -> Comparison:
    """Estimate the difference between two learners' errors, with an interval and a p-value.

    Both learners get the same splits. Use it in place of a t-test on cross-validation's folds,
    which finds differences that are not there, above all when the folds are repeated.

    Parameters
    ----------
    model_a, model_b : estimator
        Two classifiers or two regressors, as for :func:`evaluate`.
    X, y
        As for :func:`evaluate`.
    method : {"auto", "unit_t", "corrected_t", "5x2cv"}
        "auto" is "unit_t": the splits of :func:`confidence_interval`, and then
        :meth:`Evaluation.compare`. It takes every structure. The others need at least 10
        independent rows or groups. "corrected_t" is Nadeau and Bengio's test on 25 subsamples at
        split rate 0.9. "5x2cv" is Dietterich's test on five two-fold CVs. It is cheaper, but it
        judges the learners on half of the data, and its difference is that of the first fold alone.
    level : float, default=0.95
    metric : str, callable or Metric, optional
        One metric, as for :func:`evaluate`.
    cv, weighted_fit
        As for :func:`confidence_interval`.
    n_jobs : int, optional
        The number of splits to fit at once. It changes no number.
    random_state : int, Generator or None
        Seeds the splits, and models that have no seed of their own.
    groups, time, coords, weights, ...
        The structure, as for :func:`evaluate`.

    Returns
    -------
    Comparison

    Notes
    -----
    All three tests are approximate. In the study ``intervals``, "auto" at the 5% level had 2% false
    positives on average and 8% at worst, so it is cautious and misses small differences. In the
    study ``fold_dependence``, "corrected_t" had up to 16%, and "5x2cv" did no better.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.linear_model import LinearRegression
    >>> from geval import compare
    >>> from geval.simulate import linear_signal
    >>> data = linear_signal(200, random_state=0)
    >>> result = compare(LinearRegression(), DummyRegressor(), data.X, data.y, random_state=0)
    >>> result.high < 0, result.p_value < 0.001
    (True, True)
    """
    check_choice(method, "`method`", ["auto", unit_t.METHOD, *COMPARISONS])
    check_level(level)
    models = {"model_a": model_a, "model_b": model_b}
    classification = are_classifiers(models)
    data = check_data(X, y, classification=classification, **structure)
    chosen = read_one_metric(metric, data, classification=classification)
    if method not in COMPARISONS:
        tested, found = run_repeated(
            models,
            data,
            chosen,
            cv=cv,
            weighted_fit=weighted_fit,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        result = unit_t.comparison(tested["model_a"], tested["model_b"], level, found)
        announce(result.findings)
        return result

    check_method_draws_splits(method, cv, weighted_fit)
    rng, design = as_generator(random_state), choose_design(data, classification=classification)
    engine = Engine(models, data, design, [chosen], seed=as_seed(rng), n_jobs=n_jobs)
    refitting = Refitting(engine, rng)
    estimate = COMPARISONS[method](refitting.resampler)
    low, high = limits(estimate, level)
    test_share = _TEST_SHARES[method]
    findings = announce(refitting.findings(width=high - low, test_share=test_share))
    return Comparison(
        difference=estimate.value,
        low=low,
        high=high,
        p_value=p_value(estimate),
        level=level,
        method=method,
        metric=chosen.name,
        covers=(
            f"the difference in the learners' expected {metric_words(chosen.name)} on new "
            f"{refitting.unit}, when fitted to {1 - test_share:.0%} as many as these"
        ),
        n_units=estimate.n_clusters,
        units=f"{estimate.n_clusters:,} {refitting.unit}",
        standard_error=estimate.standard_error,
        degrees_of_freedom=estimate.degrees_of_freedom,
        warnings=[finding.message for finding in findings],
        findings=findings,
    )
