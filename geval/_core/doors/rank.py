"""`rank`: choose among many candidates, without being fooled by the luckiest."""

from collections.abc import Mapping
from typing import Any, Unpack

from geval._base.checks import RandomState
from geval._base.findings import Finding, advisory, announce, distinct
from geval._core.data import check_data
from geval._core.evaluation import Evaluation
from geval._core.fitting.models import are_classifiers, read_one_metric
from geval._core.inference.pairing import check_paired
from geval._core.inference.ranking import ranking
from geval._core.inference.refitting import check_level
from geval._core.inference.repeating import run_repeated
from geval._core.inference.results import Ranking
from geval._core.structure import StructureKeywords, takes_structure
from geval.metrics._metric import Metric


@takes_structure
def rank(
    candidates: Mapping[Any, Any],
    X: Any = None,
    y: Any = None,
    *,
    metric: Any = None,
    level: float = 0.95,
    cv: Any = None,
    weighted_fit: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = None,
    **structure: Unpack[StructureKeywords],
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
        One metric. For evaluations the default is the first one's first. Lower is better for a
        function of your own, unless a :class:`Metric` says otherwise.
    level : float, default=0.95
    cv, weighted_fit, n_jobs, random_state, groups, time, ...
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
    found: list[Finding | None]
    if any(isinstance(candidate, Evaluation) for candidate in candidates.values()):
        options = {"X": X, "y": y, "cv": cv, "weighted_fit": weighted_fit or None, **structure}
        _check_evaluations(candidates, options)
        first = next(iter(candidates.values()))
        name = first.scores.index[0] if metric is None else metric
        tested = {key: evaluation._tested(name) for key, evaluation in candidates.items()}
        check_paired(tested)
        known = [finding for evaluation in candidates.values() for finding in evaluation.findings]
        found = [_direction(next(iter(tested.values())).metric)]
    else:
        classification = are_classifiers(candidates)
        data = check_data(X, y, classification=classification, **structure)
        chosen = read_one_metric(metric, data, classification=classification)
        known, found = [], [_direction(chosen)]
        tested, risks = run_repeated(
            candidates,
            data,
            chosen,
            cv=cv,
            weighted_fit=weighted_fit,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        found += risks
    result = ranking(tested, level, distinct([*known, *found]))
    announce(finding for finding in result.findings if finding not in known)
    return result


def _check_evaluations(candidates: Mapping[Any, Any], options: Mapping[str, Any]) -> None:
    if others := [name for name, value in candidates.items() if not isinstance(value, Evaluation)]:
        raise TypeError(
            f"`candidates` holds evaluations, but {others[0]!r} is none. Pass only models, or only "
            f"what geval.evaluate and geval.score return."
        )
    if given := [name for name, value in options.items() if value is not None]:
        raise ValueError(
            f"`{given[0]}` does not apply to `candidates` that are evaluations, which have their "
            f"data, splits and structure already. Leave it out, or pass the models."
        )


def _direction(metric: Metric) -> Finding | None:
    """Refuse a metric that has no better direction, and say where the direction is a guess."""
    if str(metric._builtin).startswith("calibration"):
        raise ValueError(
            f"`metric` is {metric.name!r}, for which neither lower nor higher is better, so it "
            f"cannot rank. Use 'log_loss' or 'brier', which reward good calibration."
        )
    if not metric._is_undeclared:
        return None
    text = (
        f"Lower values of {metric.name!r} were taken as better. If higher ones are, pass "
        f"geval.Metric(func, name=..., greater_is_better=True)"
    )
    return advisory("direction_guessed", text, "confidence_intervals", metric=metric.name)
