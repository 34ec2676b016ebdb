"""What the build does to a cell's HTML output, and to plumbing."""

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from geval._tools.book.execution import tidy
from geval._tools.book.outputs import typeset
from geval._tools.book.pages import as_page

TABLE = pd.DataFrame({"model": ["a", "b"], "n": [5, 9], "low": [1, 2], "high": [3, 4]})


def grid(html, part):
    """The text above each column, with a wide cell repeated."""
    rows = BeautifulSoup(html, "html.parser").select(f"{part} tr")
    return [
        [
            cell.text.strip()
            for cell in row.select("th, td")
            for _ in range(int(cell.get("colspan", 1)))
        ]
        for row in rows
    ]


@pytest.mark.parametrize("render", [pd.DataFrame.to_html, lambda table: table.style.to_html()])
@pytest.mark.parametrize(
    ("table", "header"),
    [
        (TABLE, [["", "model", "n", "low", "high"]]),
        (TABLE.set_index("model"), [["model", "n", "low", "high"]]),
        (TABLE.set_index(["model", "n"]), [["model", "n", "low", "high"]]),
        (
            TABLE.pivot(index="model", columns="n", values="low"),
            [["", "n", "n"], ["model", "5", "9"]],
        ),
        (
            TABLE.pivot(index="model", columns="n"),
            [["", "low", "low", "high", "high"], ["", *"nnnn"], ["model", "5", "9", "5", "9"]],
        ),
        (
            TABLE.pivot(index="model", columns="n").rename_axis(columns=["end", None]),
            [["end", "low", "low", "high", "high"], ["model", "5", "9", "5", "9"]],
        ),
    ],
)
def test_a_header_has_no_empty_row_and_keeps_every_name(render, table, header):
    html = render(table)
    assert grid(typeset(html), "thead") == header
    assert grid(typeset(html), "tbody") == grid(html, "tbody")


def test_zero_has_no_sign():
    html = pd.DataFrame([["-0.0", "-0.00%", "-0.01", "-0.5", "-10.0"]]).to_html(index=False)
    assert grid(typeset(html), "tbody") == [["0.0", "0.00%", "-0.01", "-0.5", "-10.0"]]


def test_a_named_page_of_the_manual_becomes_a_link():
    text = "*Not* this, but *a b* (`book/a.md`) and *c* (`book/own-c.md#d-e`)."
    page = as_page(new_notebook(cells=[new_markdown_cell(text)]))
    assert (
        page.cells[0].source == "*Not* this, but [a b](../book/a.md) and [c](../book/own-c.md#d-e)."
    )


def test_plumbing_is_folded_in_jupyterlab_and_in_the_book():
    notebook = tidy(new_notebook(cells=[new_code_cell("1", metadata={"tags": ["hide-input"]})]))
    assert notebook.cells[0].metadata.jupyter == {"source_hidden": True}
    assert as_page(notebook).cells[0].metadata.mystnb["code_prompt_show"] == "Show the code"
