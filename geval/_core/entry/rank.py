"""`rank`: choose among many candidates, without being fooled by the luckiest."""

from collections.abc import Mapping
from typing import Any, Unpack

from geval._base.checks import check_level
from geval._base.findings import announce, distinct
from geval._core.entry.candidates import as_evaluations
from geval._core.evaluation import paired
from geval._core.inference.ranking import ranking
from geval._core.inference.results import Ranking
from geval._core.keywords import EvaluateKeywords, takes


@takes(EvaluateKeywords, repeats="auto")
def rank(
    candidates: Mapping[Any, Any],
    X: Any = None,
    y: Any = None,
    *,
    metric: Any = None,
    level: float = 0.95,
    **keywords: Unpack[EvaluateKeywords],
) -> Ranking:
    """Rank candidates, find those that could be the best, and correct the winner's score.

    The best of many estimates is too good, because part of its lead is luck. ``corrected`` takes
    that part away with no further fit, provided that you pass all the candidates that you tried.

    Parameters
    ----------
    candidates : dict
        Two or more models by name, with `X` and `y`. Or evaluations of the same rows by name, from
        :func:`evaluate` or :func:`score`; then only `metric` and `level` apply.
    X, y
        As for :func:`evaluate`.
    metric : str, callable or Metric, optional
        One metric. For evaluations the default is the first one's first. A function of your own
        needs a direction, which a :class:`Metric` declares.
    level : float, default=0.95
    cv, repeats, groups, time, coords, weights, random_state, ...
        As for :func:`confidence_interval`. All the models get the same splits.

    Returns
    -------
    Ranking

    See Also
    --------
    compare : Two candidates, with a p-value.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from geval import rank
    >>> from geval.simulate import linear_signal
    >>> data = linear_signal(200, random_state=0)
    >>> models = {alpha: Ridge(alpha) for alpha in (0.1, 1, 1000)}
    >>> result = rank(models, data.X, data.y, random_state=0)
    >>> result.table["could_be_best"].sort_index().tolist()
    [True, True, False]
    """
    check_level(level)
    if not isinstance(candidates, Mapping) or len(candidates) < 2:
        raise ValueError(
            "`candidates` must be a dict of two or more models or evaluations by name, such as "
            "{'linear': LinearRegression(), 'forest': RandomForestRegressor()}."
        )
    evaluations = as_evaluations(candidates, X, y, metric, keywords, needs_direction=True)
    known = distinct(finding for each in evaluations.values() for finding in each.findings)
    result = ranking(paired(evaluations, metric), level, known)
    announce(finding for finding in result.findings if finding not in known)
    return result
