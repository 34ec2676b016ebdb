"""The entries of the bibliography, and the links that cite them."""

import re

import pytest

from geval._tools.book import sources
from geval._tools.book.bibliography import parse_entry, read_entries


@pytest.mark.parametrize(
    ("paragraph", "anchor", "url"),
    [
        ("**LMU Munich.** *A course*, from 2019.", "lmu-munich", None),
        (
            "Abel, A. (1983). [doi](https://a.example/(83)1).",
            "abel-1983",
            "https://a.example/(83)1",
        ),
        ("Abel, A. and Berg, B.-C. (1997). Together.", "abel-berg-1997", None),
        (
            "Berg, B.-C. and\nÇelik-Müller, C. D. (2004a). First. <https://b.example>.",
            "berg-celik-muller-2004a",
            "https://b.example",
        ),
        ("van der Dam, D. and others (2010). Many.", "van-der-dam-2010", None),
    ],
)
def test_an_entry_gives_its_anchor_and_its_address(paragraph, anchor, url):
    entry = parse_entry(paragraph)
    assert (entry.anchor, entry.url) == (anchor, url)


def test_other_paragraphs_are_no_entries():
    assert parse_entry("The [data sets](datasets.md) carry their own credits.") is None


def test_every_entry_has_an_anchor_and_an_address_of_its_own():
    entries = read_entries(sources.root())
    assert len({entry.anchor for entry in entries}) == len(entries) >= 15
    assert len({entry.url for entry in entries} - {None}) == len(entries)


def test_every_cited_work_has_an_entry():
    paths = [*sources.notebooks().values(), *sources.root().glob("book/*.md")]
    text = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    cited = set(re.findall(r"\]\((https://(?:doi|arxiv)\.org/(?:[^\s()]|\([^\s()]*\))+)\)", text))
    assert len(cited) >= 15
    assert cited <= {entry.url for entry in read_entries(sources.root())}


def test_the_hierarchy_chapter_cites_naik_and_rangwala_as_the_supplement_does():
    urls = {entry.anchor: entry.url for entry in read_entries(sources.root())}
    chapter = sources.root() / "notebooks/hierarchical_classification.ipynb"
    assert f"]({urls['naik-rangwala-2018']})" in chapter.read_text(encoding="utf-8")
