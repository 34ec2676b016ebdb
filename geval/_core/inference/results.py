"""What intervals, comparisons and rankings return, and how they show themselves."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from geval._base.findings import Finding
from geval._base.text import NO_MATHS, Shown, format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TABLE: dict[str, Any] = {"float_format": format_number, "max_rows": 20, "index_names": False}


def _span(low: float, high: float) -> str:
    return f"{format_number(low)} to {format_number(high)}"


def _closing_notes(result: Any) -> list[tuple[str, str]]:
    warnings = [("Warning", warning) for warning in result.warnings]
    return [("Covers", result.covers), ("Rests on", result.units), *warnings]


@dataclass(frozen=True, repr=False, kw_only=True)
class ConfidenceInterval(Shown):
    """What :func:`confidence_interval` and :meth:`Evaluation.interval` return.

    Attributes
    ----------
    estimate, low, high : float
        The estimate and the ends of its interval.
    level : float
        The coverage that the interval aims for.
    method : str
        The method that was used; never "auto".
    skewed : bool
        Whether the ends were placed to allow for skewness.
    metric : str
        The name of the metric.
    covers : str
        In words, the quantity that the interval is built to hold.
    n_fits : int
        The number of models that were fitted.
    n_units : int
        The number of independent units. Of crossed ones, that of the kind with the fewest.
    units : str
        The same in words, such as "54 groups".
    standard_error, degrees_of_freedom : float
        For "unit_t" and a model that was already fitted, the standard error is the textbook one:
        that of survey sampling, or DeLong's for an AUC. Otherwise it includes an allowance for
        fitting the models.
    findings : list of Finding
        What may mislead.
    warnings : list of str
        The findings' messages.
    """

    estimate: float
    low: float
    high: float
    level: float
    method: str
    skewed: bool
    metric: str
    covers: str
    n_fits: int
    warnings: list[str]
    n_units: int = 0
    units: str = ""
    standard_error: float = float("nan")
    degrees_of_freedom: float = float("nan")
    findings: list[Finding] = field(default_factory=list)

    def _notes(self) -> list[tuple[str, str]]:
        shape = ", skewed" if self.skewed else ""
        return [
            (self.metric, format_number(self.estimate)),
            (f"{100 * self.level:g}% interval", _span(self.low, self.high)),
            ("Method", f"{self.method}{shape} (fits: {self.n_fits})"),
            *_closing_notes(self),
        ]


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison(Shown):
    """What :func:`compare` and :meth:`Evaluation.compare` return.

    Attributes
    ----------
    difference, low, high : float
        The score of the first model minus that of the second, and the ends of its interval. For a
        loss, a negative difference favours the first.
    p_value : float
        Two-sided, for the hypothesis that the true difference is 0.
    level : float
        The coverage that the interval aims for.
    method, metric : str
    covers : str
        In words, the quantity that the interval is built to hold.
    n_units, units, standard_error, degrees_of_freedom
        As in :class:`ConfidenceInterval`. The method "exact" does not use the last two.
    findings : list of Finding
        What may mislead.
    warnings : list of str
        The findings' messages.
    """

    difference: float
    low: float
    high: float
    p_value: float
    level: float
    method: str
    metric: str
    covers: str
    warnings: list[str]
    n_units: int = 0
    units: str = ""
    standard_error: float = float("nan")
    degrees_of_freedom: float = float("nan")
    findings: list[Finding] = field(default_factory=list)

    def _notes(self) -> list[tuple[str, str]]:
        order = f"{self.metric} of the first model minus the second"
        return [
            ("Difference", f"{format_number(self.difference)} ({order})"),
            (f"{100 * self.level:g}% interval", _span(self.low, self.high)),
            ("p-value", f"{format_number(self.p_value, 2)} ({self.method})"),
            *_closing_notes(self),
        ]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Ranking(Shown):
    """What :func:`rank` returns.

    Attributes
    ----------
    table : DataFrame
        One row for each candidate, the best first: its ``estimate``, the ``low`` and ``high``
        ends of its own interval, and whether it ``could_be_best``. That comes from paired
        differences, so a candidate can be ruled out although its interval overlaps the winner's.
    best : object
        The name of the candidate with the best estimate.
    corrected : float
        The winner's score without the selection bias. Report this one, since the winner's own
        estimate owes something to luck.
    level : float
        The coverage of each interval, and the chance that the true best is not ruled out.
    metric, covers, n_units, units, findings, warnings
        As in :class:`ConfidenceInterval`.
    """

    table: pd.DataFrame
    best: Any
    corrected: float
    level: float
    metric: str
    covers: str
    n_units: int
    units: str
    findings: list[Finding]
    warnings: list[str]

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw each candidate's interval, those that could be the best, and the corrected score."""
        from geval._core.inference.figure import draw_ranking

        return draw_ranking(self.table, self.corrected, self.metric, self.level, ax)

    def _notes(self) -> list[tuple[str, str]]:
        naive, corrected = map(format_number, (self.table["estimate"].iloc[0], self.corrected))
        best = f"{self.best} ({self.metric} {naive}, or {corrected} without the selection bias)"
        return [("Best", best), *_closing_notes(self)]

    def __repr__(self) -> str:
        return f"{self.table.to_string(**_TABLE)}\n{super().__repr__()}"

    def _repr_html_(self) -> str:
        return self.table.to_html(**_TABLE, border=0, classes=NO_MATHS) + super()._repr_html_()
