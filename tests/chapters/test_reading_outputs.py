"""The reader on which the chapters' tests rest."""

import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from notebook_tools import Shown


def printing(*texts):
    return Shown([new_code_cell(outputs=[new_output("stream", text=text)]) for text in texts])


def displaying(*frames):
    outputs = [new_output("display_data", {"text/html": frame.to_html()}) for frame in frames]
    return Shown([new_code_cell(outputs=outputs)])


def test_numbers_are_read_from_the_label_to_the_end_of_its_line():
    shown = printing("5 folds: -0.25 to 1e-03, R2 of 50% in 3,457 rows.\nNext: 7")
    assert shown.numbers("folds:") == [-0.25, 0.001, 0.5, 3457]


def test_a_missing_or_ambiguous_label_is_an_error():
    shown = printing("Tree\nError: 1", "Line\nError: 2")
    assert shown.cell("Line").number("Error:") == 2
    assert shown.each("Error:") == [[1], [2]]
    for label in ("Error:", "Bias:", "Tree"):
        with pytest.raises(LookupError, match=label):
            shown.numbers(label)


def test_a_section_ends_at_the_next_heading():
    first, second = printing("Error: 1", "Error: 2").cells
    headings = new_markdown_cell("## Real data: spam"), new_markdown_cell("So.\n\n## Exercises")
    shown = Shown([headings[0], first, headings[1], second])
    assert [shown.section(title).number("Error:") for title in ("Real data", "Exercises")] == [1, 2]


def test_a_table_comes_back_as_it_was_displayed_if_its_headings_are_its_own():
    rows = pd.MultiIndex.from_product([["few", "many"], ["tree", "line"]])
    columns = pd.MultiIndex.from_product([["CV", "Hold-out"], ["Bias", "Spread"]])
    nested = pd.DataFrame([[0.5, -1.0, float("nan"), "2 ± 1"]] * 4, rows, columns)
    flat = pd.DataFrame({"Bias": [0.25]}, ["forest"])
    shown = displaying(nested.rename_axis(["Rows", "Learner"]), flat)
    pd.testing.assert_frame_equal(shown.table("Spread"), nested)
    pd.testing.assert_frame_equal(shown.table("Bias", "forest"), flat)
    for heading in ("Bias", "Variance"):
        with pytest.raises(LookupError, match=heading):
            shown.table(heading)
