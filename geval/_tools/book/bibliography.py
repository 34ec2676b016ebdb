"""Read the entries of `book/bibliography.md`.

An entry is a plain paragraph, and a citation is a plain link to the work's address, so that both
work outside the book. On the book's pages, such a link leads to the entry with that address.
"""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

PAGE = "book/bibliography"
_YEAR = r"\b(?:1[89]|20)\d\d[a-z]?\b"
_AUTHORS = re.compile(
    rf"\*\*(?P<bold>.+?)\*\*(?: \((?P<late>{_YEAR})\))?|(.+?) \((?P<year>{_YEAR})\)"
)
_BETWEEN_SURNAMES = re.compile(r",? ?\b(?:and others|et al\.)|, (?:\w\.[ -]?)+|,? ?\band |, ")


@dataclass(frozen=True)
class Entry:
    surnames: tuple[str, ...]
    year: str | None
    #: The first address that the entry gives.
    url: str | None

    @property
    def anchor(self) -> str:
        words = unicodedata.normalize("NFKD", " ".join([*self.surnames[:2], self.year or ""]))
        return "-".join(re.findall(r"\w+", words.encode("ascii", "ignore").decode().lower()))


def parse_entry(paragraph: str) -> Entry | None:
    """An entry begins with its authors, who are in bold or followed by the year."""
    text = " ".join(paragraph.split())
    if not (start := _AUTHORS.match(text)):
        return None
    names = (name.strip(" .") for name in _BETWEEN_SURNAMES.split(start["bold"] or start[3]))
    url = re.search(r"(?<=\]\()https?://(?:[^\s()]|\([^\s()]*\))+|(?<=<)https?://[^\s>]+", text)
    return Entry(tuple(filter(None, names)), start["year"] or start["late"], url and url[0])


def read_entries(root: Path) -> list[Entry]:
    page = root / f"{PAGE}.md"
    paragraphs = page.read_text(encoding="utf-8").split("\n\n") if page.exists() else []
    return list(filter(None, map(parse_entry, paragraphs)))
