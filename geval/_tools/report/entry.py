"""`report`: from a table to the best model, its error and what may mislead."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any

from geval._base.checks import RandomState, as_seed
from geval._core.keywords import check_keywords
from geval._tools.report.analysis import analyse
from geval._tools.report.question import read_question
from geval._tools.report.result import Report
from geval._tools.tables.messages import with_flags
from geval._tools.tables.read import READING_OPTIONS


def report(
    data: Any,
    *,
    target: str,
    models: Mapping[str, Any] | None = None,
    prediction: str | Sequence[str] = (),
    group: str | Sequence[str] | None = None,
    time: str | None = None,
    coords: Sequence[str] | None = None,
    lonlat: bool | None = None,
    weights: str | None = None,
    strata: str | None = None,
    nested: bool = False,
    horizon: Any = None,
    new: str | Sequence[str] | None = None,
    hierarchy: str | None = None,
    task: str | None = None,
    metric: str | None = None,
    positive: Any = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    progress: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
    **reading: Any,
) -> Report:
    """Say whether a model is clearly best for a table, how good it is, and how sure that is.

    It scores each model and a constant, by the scheme that :func:`recommend` chooses and by
    ordinary CV. :meth:`Report.save` writes the page that the command ``geval report`` gives.

    Parameters
    ----------
    data : str, Path or DataFrame
        A table, or a file for :func:`read_table`.
    target : str
        The column to predict. Here and below, the letter case of a name is ignored.
    models : dict, optional
        Your own estimators or pipelines, by name, in place of the :func:`reference_models`. They
        get the feature columns as a DataFrame, with any text and gaps, and are never changed.
    prediction : str or list of str, optional
        Columns with predictions that were made elsewhere. They are scored, and nothing is fitted.
        For two classes, a column of fractions is the probability of the class that it is named
        after, or else of the `positive` one; for a ranking metric, any score will do. A blank class
        counts as a mistake, and a blank number is an error.
    group : str or list of str, optional
        The columns with each row's cluster. Several may be nested or crossed.
    time, weights, strata : str, optional
        The columns with each row's time, design weight and stratum. Rows that lack a value in a
        declared column or in the target are left out, with a warning in the report.
    nested, horizon, new : optional
        As for :func:`evaluate`. `new` may also name declared columns.
    coords : pair of str, optional
        The columns with each row's place, east before north.
    lonlat : bool, optional
        Whether those are longitude and latitude in degrees. By default their names decide.
    hierarchy : str, optional
        The text between the levels of the target's labels, such as "/" in "bird/owl".
    task : {"regression", "classification"}, optional
        By default `models` or `metric` tell it. Without them, classes are text,
        or up to 20 whole numbers that recur.
    metric : str, optional
        A name, as for :func:`evaluate`. The default is "rmse" for numbers, "h_f1_micro" with a
        hierarchy, and "log_loss" for classes with probabilities. Without probabilities it is
        "error_rate", or "balanced_accuracy" if a class is rare. The error rate is always shown.
    positive : optional
        The class that is the event, as for :func:`evaluate`.
    include : list of str, optional
        Columns to use as features although they are declared, or look like an id or a date.
    exclude : list of str, optional
        Columns not to use, such as those that are unknown when the prediction is needed.
    progress : bool, default False
        Name each step on standard error.
    n_jobs : int, optional
        The number of models to fit at once; -1 means one for each core.
    random_state : int, Generator or None, default 0
        Seeds the splits.
    **reading
        The keywords of :func:`read_table`, such as `sheet` or `missing`.

    Returns
    -------
    Report

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from geval import report
    >>> days = pd.DataFrame({"day": range(80), "price": np.sqrt(range(80))})
    >>> result = report(days, target="price", time="day", include=["day"])
    >>> result.estimates.round(1).loc["linear"].to_dict()
    {'ordinary': 0.5, 'structured': 0.7}
    """
    check_keywords(reading, [*list(signature(report).parameters)[1:-1], *READING_OPTIONS])
    question = read_question(
        data,
        target=target,
        models=models,
        prediction=prediction,
        group=group,
        time=time,
        coords=coords,
        lonlat=lonlat,
        weights=weights,
        strata=strata,
        nested=nested,
        horizon=horizon,
        new=new,
        hierarchy=hierarchy,
        task=task,
        metric=metric,
        include=include,
        exclude=exclude,
        positive=positive,
        reading=reading,
    )
    try:
        analysis = analyse(question, progress=progress, n_jobs=n_jobs, seed=as_seed(random_state))
    except ValueError as error:
        error.args = (with_flags(str(error)),)
        raise
    answer = analysis.answer
    shared = ("estimates", "evaluations", "ranking", "forecast", "findings")
    return Report(
        **{name: getattr(analysis, name) for name in shared},
        verdict=answer.verdict,
        model=answer.model,
        interval=answer.interval,
        _analysis=analysis,
    )
