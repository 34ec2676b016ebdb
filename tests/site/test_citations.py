"""A citation's text leads to one entry of the bibliography."""

import nbformat
import pytest

from geval._tools.book import sources
from geval._tools.book.bibliography import cited_entry, parse_entry, read_entries
from geval._tools.book.copies import RELATIVE_LINK

MADE_UP = [
    "**LMU Munich.** *A course*, from 2019.",
    "Abel, A. (1983). Alone. [doi:10.1/a(83)1](https://example.org/10.1/a(83)1).",
    "Abel, A. and Berg, B.-C. (1997). Together.",
    "Berg, B.-C., Abel, A. and\nÇelik-Müller, C. D. (2004a). First. <https://example.org/b>.",
    "Berg, B.-C., Abel, A. and Çelik-Müller, C. D. (2004b). Second.",
    "van der Dam, D. and others (2010). Many.",
]


@pytest.mark.parametrize(
    ("citation", "anchor"),
    [
        ("the lecture", "lmu-munich"),
        ("Abel (1983)", "abel-1983"),
        ("Abel and\nBerg's test", "abel-berg-1997"),
        ("Berg, Abel and Çelik-Müller (2004b)", "berg-abel-2004b"),
        ("Van der Dam et al.", "van-der-dam-2010"),
        ("Abel", None),
        ("Berg et al.", None),
        ("Abel (1984)", None),
        ("Abelard (1983)", None),
        ("Çelik-Müller and Abel", None),
        ("the bibliography", None),
    ],
)
def test_a_citation_finds_its_entry_and_never_a_guess(citation, anchor):
    entry = cited_entry(citation, list(map(parse_entry, MADE_UP)))
    assert (entry and entry.anchor) == anchor


def test_an_entry_gives_its_address_and_other_paragraphs_are_no_entries():
    urls = [parse_entry(paragraph).url for paragraph in MADE_UP[:4]]
    assert urls == [None, "https://example.org/10.1/a(83)1", None, "https://example.org/b"]
    assert parse_entry("The [data sets](datasets.md) carry their own credits.") is None


def test_every_entry_has_an_anchor_and_an_address_of_its_own():
    entries = read_entries(sources.root())
    assert len({entry.anchor for entry in entries}) == len(entries) >= 15
    assert len({entry.url for entry in entries} - {None}) == len(entries)


@pytest.mark.parametrize(
    "path",
    [*sources.notebooks().values(), *sorted(sources.root().glob("book/*.md"))],
    ids=lambda path: path.name,
)
def test_every_citation_names_exactly_one_entry(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        text = "\n".join(cell.source for cell in nbformat.reads(text, as_version=4).cells)
    links = RELATIVE_LINK.finditer(text)
    citations = [link["text"] for link in links if link["path"].endswith("bibliography.md")]
    entries = read_entries(sources.root())
    lost = [text for text in citations if not cited_entry(text, entries)]
    assert [text for text in lost if "bibliography" not in text.lower()] == [], (
        "Give the first author and the year in the link's text, as the bibliography has them."
    )
