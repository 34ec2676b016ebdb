"""The answer as one piece of data. The page, the JSON and the methods paragraph only word it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from geval._core.entry.rank import rank
from geval._core.evaluation import Evaluation
from geval._core.inference.results import ConfidenceInterval, Ranking
from geval._tools.report.judging import ERROR_RATE
from geval._tools.report.target import BASELINE
from geval.metrics import Metric

Verdict = Literal["one_best", "several_could_be_best", "none_beats_constant"]


@dataclass(frozen=True, kw_only=True)
class Answer:
    verdict: Verdict
    #: The candidates that the data cannot rule out, or None if they are too few for a test.
    could_be_best: list[str] | None
    #: The best candidate apart from the constant. The next five fields are its own.
    model: str
    estimate: float
    interval: ConfidenceInterval | None
    #: Its score without the luck of being the best of several models.
    corrected: float | None
    error_rate: float | None
    by_scheme: dict[str, float]
    #: The figures of the constant.
    constant: float
    constant_error_rate: float | None
    #: Each candidate's estimate and its own interval, the best first. None if there is no test.
    table: pd.DataFrame | None


def best_model(estimates: pd.Series, metric: Metric) -> str:
    return str((metric.sign() * estimates.drop(BASELINE)).idxmin())


def give_answer(
    model: str,
    evaluations: Mapping[str, Evaluation],
    estimates: pd.DataFrame,
    interval: ConfidenceInterval | None,
    ranking: Ranking | None,
) -> Answer:
    """`ranking` includes the constant. Without one, nothing shows that any model beats it."""
    own, constant = evaluations[model], evaluations[BASELINE]
    could_be_best = corrected = table = None
    verdict: Verdict = "none_beats_constant"
    if ranking:
        could_be_best = ranking.table.index[ranking.table["could_be_best"]].tolist()
        if BASELINE not in could_be_best:
            verdict = "one_best" if len(could_be_best) == 1 else "several_could_be_best"
        table = ranking.table
        # The model was chosen among the models, so the constant has no part in the correction.
        models = {name: each for name, each in evaluations.items() if name != BASELINE}
        corrected = rank(models).corrected if len(models) > 1 else own.estimate
    return Answer(
        verdict=verdict,
        could_be_best=could_be_best,
        model=model,
        estimate=own.estimate,
        interval=interval,
        corrected=corrected,
        error_rate=own.scores.to_dict().get(ERROR_RATE),
        by_scheme=estimates.loc[model].to_dict(),
        constant=constant.estimate,
        constant_error_rate=constant.scores.to_dict().get(ERROR_RATE),
        table=table,
    )
