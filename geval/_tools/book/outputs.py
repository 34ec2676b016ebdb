"""Typeset a cell's HTML output for a page of the book."""

import re

from bs4 import BeautifulSoup, Tag


def typeset(html: str) -> str:
    soup = BeautifulSoup(html, "html.parser")
    for table in soup.select("table"):
        _merge_index_names(soup, table)
        # The theme gives a Markdown table this box, in which it scrolls.
        table.wrap(soup.new_tag("div", attrs={"class": "pst-scrollable-table-container"}))
    for cell in soup.select("td"):
        if re.fullmatch(r"[-−]0(\.0+)? ?%?", cell.text):
            cell.string = cell.text[1:]
    return str(soup)


def _merge_index_names(soup: BeautifulSoup, table: Tag) -> None:
    """pandas gives the index's names a row of their own, which is empty above the values."""
    rows = table.select("thead > tr")
    n_levels = len(table.select("tbody > tr:first-child > th"))
    if len(rows) < 2 or not n_levels:
        return
    labels, names = rows[-2].select("th"), rows[-1].select("th")
    if any(cell.text.strip() for cell in names[n_levels:]):
        return
    # The corner may say what the columns are, which now goes above each group of them.
    if title := labels[n_levels - 1].text.strip():
        above = soup.new_tag("tr")
        above.append(soup.new_tag("td", colspan=str(n_levels)))
        groups = rows[-3].select("th")[n_levels:] if len(rows) > 2 else []
        for width in [str(group.get("colspan", "1")) for group in groups] or [
            str(len(names) - n_levels)
        ]:
            above.append(soup.new_tag("th", colspan=width, string=title))
        rows[-2].insert_before(above)
    for corner, name in zip(labels[:n_levels], names, strict=False):
        corner.replace_with(name)
    rows[-1].decompose()
