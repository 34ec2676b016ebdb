"""Everything that may mislead, as data."""

import inspect
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from geval._base.chapters import TITLES


class EvaluationWarning(UserWarning):
    """The category of geval's warnings, so that one filter silences or raises them all.

    Attributes
    ----------
    finding : Finding or None
        The same warning as data.
    """

    finding: "Finding | None" = None


@dataclass(frozen=True)
class Finding:
    """Something that may make a result misleading.

    Attributes
    ----------
    code : str
        The kind of finding, such as "duplicate_rows". Test this in a program: the sentence may
        be reworded in a later release.
    message : str
        What was found and what to do, followed by the title of the chapter.
    chapter : str
        The file name of the chapter that explains it, such as "clustered_data".
    facts : dict
        The numbers and names that the message quotes.
    urgent : bool
        Whether it is also raised as an :class:`EvaluationWarning`.
    """

    code: str
    message: str
    chapter: str
    facts: dict[str, Any] = field(default_factory=dict, hash=False)
    urgent: bool = False

    @property
    def link(self) -> str:
        """The chapter's address, relative to the rendered book."""
        return f"notebooks/{self.chapter}.html"


class HasFindings:
    findings: list[Finding]

    @property
    def warnings(self) -> list[str]:
        """The findings' messages."""
        return [finding.message for finding in self.findings]


def cite(text: str, chapter: str) -> str:
    return f'{text.removesuffix(".")}. See the chapter "{TITLES[chapter]}".'


def advisory(code: str, text: str, chapter: str, /, **facts: Any) -> Finding:
    """Return a finding that a result lists."""
    return Finding(code, cite(text, chapter), chapter, facts)


def urgent(code: str, text: str, chapter: str, /, **facts: Any) -> Finding:
    """Return a finding that a result lists, and that is also raised as a warning."""
    return Finding(code, cite(text, chapter), chapter, facts, urgent=True)


def distinct(findings: Iterable[Finding | None]) -> list[Finding]:
    """Return each finding once, the urgent ones first."""
    by_message = {finding.message: finding for finding in findings if finding}
    return sorted(by_message.values(), key=lambda finding: not finding.urgent)


def superseding(known: Iterable[Finding], new: Iterable[Finding | None]) -> list[Finding]:
    """Return both, except that a new finding takes the place of known ones with its code."""
    found = distinct(new)
    codes = {finding.code for finding in found}
    return distinct([*(finding for finding in known if finding.code not in codes), *found])


def announce(findings: Iterable[Finding | None]) -> list[Finding]:
    """Warn of the urgent findings, at the line that called geval, and return all."""
    found = distinct(findings)
    for finding in found:
        if finding.urgent:
            warning = EvaluationWarning(finding.message)
            warning.finding = finding
            warnings.warn(warning, stacklevel=_depth_in_geval())
    return found


def _depth_in_geval() -> int:
    frame, depth = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").startswith("geval."):
        frame, depth = frame.f_back, depth + 1
    return depth
