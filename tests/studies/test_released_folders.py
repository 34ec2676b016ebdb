"""A results folder that a released version wrote still opens, whole."""

import shutil
from pathlib import Path

import pandas as pd

from geval import studies

#: Written by version 0.1.0, with two repetitions of the study "learning_curve".
FORMAT_1 = Path(__file__).parent / "format_1"


def test_a_folder_of_format_1_loads_and_can_be_summarized():
    results = studies.load(FORMAT_1)
    pd.testing.assert_frame_equal(
        results, pd.read_csv(FORMAT_1 / "results.csv.gz"), check_dtype=False
    )
    assert results.iloc[1].tolist() == [50, 0, "tree", "truth", "error_rate", 0.4204]
    assert len(studies.summarize(results)) == 11


def test_the_command_that_wrote_it_leaves_it_as_it_is(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    again = studies.run("learning_curve", profile="full", repetitions=2, out=folder)
    pd.testing.assert_frame_equal(again, studies.load(FORMAT_1))
    assert (folder / "run.json").read_bytes() == (FORMAT_1 / "run.json").read_bytes()
