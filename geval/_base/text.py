"""How numbers, lists of labels and results are shown."""

import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from geval._base.findings import HasFindings

#: HTML classes that keep MathJax from taking dollar signs in a user's label for a formula.
NO_MATHS = "tex2jax_ignore mathjax_ignore"


def format_number(value: float, digits: int = 3) -> str:
    """Show three significant digits, or all those before the decimal point."""
    if value == 0 or not 1e-5 <= abs(value) < 1e12:
        return f"{value + 0:.{digits}g}"  # adding 0 turns -0.0 into 0.0
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    return f"{value:,.{max(0, digits - 1 - magnitude)}f}"


def list_some(labels: Sequence[Any] | np.ndarray, most: int = 5) -> str:
    shown = ", ".join(repr(x.item() if isinstance(x, np.generic) else x) for x in labels[:most])
    return shown + (f" and {len(labels) - most} more" if len(labels) > most else "")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


class Shown(HasFindings, ABC):
    """A result that shows itself as notes: lines in a terminal, and a table in a notebook."""

    @abstractmethod
    def _notes(self) -> list[tuple[str, str]]:
        """Return each note after its heading. The findings follow them."""

    def _all_notes(self) -> list[tuple[str, str]]:
        return self._notes() + [("Warning", warning) for warning in self.warnings]

    def __repr__(self) -> str:
        lines = (f"{heading}: {text}" for heading, text in self._all_notes())
        return "\n".join(textwrap.fill(line, 84, subsequent_indent="    ") for line in lines)

    def _repr_html_(self) -> str:
        rows = (
            f"<tr>{_cell('th', head)}{_cell('td', text)}</tr>" for head, text in self._all_notes()
        )
        return f'<table class="dataframe {NO_MATHS}"><tbody>{"".join(rows)}</tbody></table>'


def _cell(tag: str, text: str) -> str:
    content = re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
    return f'<{tag} style="text-align: left; vertical-align: top">{content}</{tag}>'
