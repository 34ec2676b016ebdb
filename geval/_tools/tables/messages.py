"""What reading a table has to tell, and how it names columns and options."""

import ast
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from geval._base.checks import suggest

_MOST_CHOICES = 30
_KEYWORD = re.compile(
    r"(?<!in Python, )\b(nested|new|positive)="
    r"(True|False|0|-?[1-9]\d*|'[\w .-]+'|\[(?:'[\w .-]+'(?:, )?)+\])"
)
_POSITION = re.compile(r" \(column \d+\)$")


@dataclass
class Notes:
    """`facts` say how the file was read, and `warnings` what was left out or looks wrong."""

    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: For each column that a few stray cells turned into text, the warning that says so.
    stray_cells: dict[str, str] = field(default_factory=dict)
    #: The warning that names the encoding, if one had to be assumed.
    encoding: str | None = None

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Add the assumed encoding to an error, since garbled names may be its cause."""
        try:
            yield
        except ValueError as error:
            if self.encoding is None:
                raise
            raise type(error)(f"{error} {self.encoding}") from None


def option(name: str, value: Any = None) -> str:
    """Spell an option for both its audiences, since one message serves the command and Python."""
    flag = "--" + name.replace("_", "-")
    if value is None:
        return f"{flag} (in Python, {name}=)"
    flags = " ".join(f"{flag} {shlex.quote(str(each))}" for each in as_names(value))
    return f"{flags} (in Python, {name}={value!r})"


def with_flags(text: str) -> str:
    """Give the command's flag too, where the core advises a keyword that the report shares."""

    def spell(found: re.Match[str]) -> str:
        if found[1] == "nested":
            return f"--nested (in Python, {found[0]})"
        return option(found[1], ast.literal_eval(found[2]))

    return _KEYWORD.sub(spell, text)


def quote(value: Any, most: int = 50) -> str:
    """Show text from a file on one line, with control characters made harmless."""
    text = str(value)
    return repr(text if len(text) <= most else text[:most] + "…")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def find_column(name: Any, columns: Iterable[Any]) -> str:
    """Return the column that `name` means, whatever its letter case, spaces and underscores."""
    columns = list(columns)
    if name in columns:
        return name
    matches = [c for c in columns if _key(name) in (_key(c), _key(_POSITION.sub("", str(c))))]
    if len(matches) > 1:
        raise ValueError(
            f"The name {quote(name)} could be {' or '.join(map(quote, matches))}. "
            f"Give one of these names, spelt exactly so."
        )
    if not matches:
        hint = suggest(name, columns)
        if len(columns) > _MOST_CHOICES:
            hint = hint.partition("Choose from")[0] + f"The table has {len(columns):,} columns."
        raise ValueError(f"There is no column {quote(name)}. {hint}")
    return matches[0]


def tell_apart(names: dict[int, str], notes: Notes) -> list[str]:
    """Add its position to each name that several columns have. The keys count from 0."""
    uses = Counter(names.values())
    distinct = {at: n if uses[n] == 1 else f"{n} (column {at + 1})" for at, n in names.items()}
    if renamed := [quote(distinct[at]) for at, name in names.items() if uses[name] > 1]:
        notes.facts.append(f"Columns that share a name are called {', '.join(renamed)}.")
    return list(distinct.values())


def are_namesakes(first: str, second: str) -> bool:
    return _POSITION.sub("", first) == _POSITION.sub("", second)


def as_names(names: Any) -> list[Any]:
    """Take one name for a list of one, and not for its letters."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _key(name: Any) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", str(name)).casefold())
