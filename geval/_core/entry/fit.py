"""`fit`: the final model, tuned for the same future as it was evaluated for."""

from typing import Any, Unpack

from geval._base.checks import RandomState
from geval._base.findings import announce
from geval._core.keywords import DataKeywords, takes
from geval._core.plan import Plan


@takes(DataKeywords)
def fit(
    model: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    weighted_fit: bool = False,
    weighted_tuning: bool = False,
    random_state: RandomState = None,
    **structure: Unpack[DataKeywords],
) -> Any:
    """Fit a clone of the model to all rows, with inner searches that respect the structure.

    :func:`evaluate` estimates the error of a whole procedure, tuning included. Call this with the
    same arguments to run that procedure once more, and get the model that you will use.

    Parameters
    ----------
    model, X, y, weighted_fit, weighted_tuning, random_state
        As for :func:`evaluate`.
    cv : splitter, optional
        The `cv` that you gave :func:`evaluate`, if any. No rows are held out: it only tells the
        inner searches which future, periods and gap to imitate.
    groups, time, coords, weights, ...
        The structure, as for :func:`evaluate`.

    Returns
    -------
    estimator
        The fitted clone. Its inner splitters keep these rows' structure, so call this function
        again, and not the clone's own ``fit``, to fit it to other rows.

    Examples
    --------
    >>> import geval
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import GridSearchCV
    >>> data = geval.simulate.clustered(n_clusters=50, random_state=0)
    >>> search = GridSearchCV(Ridge(), {"alpha": [1, 10_000]})
    >>> geval.fit(search, data.X, data.y, groups=data.groups).best_params_
    {'alpha': 1}
    """
    weighting = {"weighted_fit": weighted_fit, "weighted_tuning": weighted_tuning}
    keywords = {"cv": cv, "random_state": random_state, **weighting, **structure}
    plan = Plan.make({"model": model}, X, y, keywords)
    engine = plan.engine({"model": model}, [])
    fitted, findings = engine.fitters["model"].fit_all_rows()
    announce([*engine.findings(), *findings])
    return fitted
