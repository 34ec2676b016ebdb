"""The repository's address, and what is made from it. No address here is ever requested."""

import importlib.util
import subprocess
from unittest.mock import Mock

import nbformat
import pytest
import yaml
from IPython.core.inputtransformer2 import TransformerManager
from nbformat.v4 import new_markdown_cell, new_notebook

from geval._tools.book import sources
from geval._tools.book.copies import colab_copy, download_copy
from geval._tools.book.launch import buttons
from geval._tools.book.repository import COLAB_BRANCH, Repository, find_repository

MADE_UP = Repository("github.com", "made-up/book")


@pytest.fixture
def clone_of(tmp_path, monkeypatch):
    for name in ("GEVAL_REPOSITORY", "GEVAL_REVISION"):
        monkeypatch.delenv(name, raising=False)

    def make(remote):
        subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
        if remote:
            subprocess.run(["git", "-C", tmp_path, "remote", "add", "origin", remote], check=True)
        return tmp_path

    return make


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.com/made-up/book",
        "https://www.GitHub.com/made-up/book.git/",
        "https://someone:hunter2@github.com/made-up/book.git",
        "https://some@one:hun@ter2@github.com:443/made-up/book",
        "git@github.com:made-up/book.git",
        "ssh://git@ssh.github.com:443/made-up/book.git",
    ],
)
def test_any_spelling_of_a_remote_gives_the_public_address_alone(clone_of, remote):
    assert find_repository(clone_of(remote)) == MADE_UP


@pytest.mark.parametrize(
    "remote",
    [
        None,
        "/srv/git/book.git",
        "../github.com/made-up/book",
        "git@git.example.org:made-up/book.git",
        "https://github.com.example.org/made-up/book",
        "https://someone:hunter/2@github.com/made-up/book",
        "https://github.com/made-up/book?token=hunter2",
    ],
)
def test_there_is_no_address_without_a_public_remote(clone_of, remote):
    assert find_repository(clone_of(remote)) is None


def test_a_package_installed_inside_another_clone_does_not_take_its_remote(clone_of):
    installed = clone_of("git@github.com:made-up/thesis.git") / ".venv"
    installed.mkdir()
    assert find_repository(installed) is None


def test_the_environment_comes_before_the_remote(clone_of, monkeypatch):
    clone = clone_of("git@github.com:made-up/fork.git")
    monkeypatch.setenv("GEVAL_REPOSITORY", MADE_UP.url)
    assert find_repository(clone) == MADE_UP
    monkeypatch.setenv("GEVAL_REVISION", 'v1" other')
    with pytest.raises(ValueError, match="GEVAL_REVISION"):
        find_repository(clone)
    monkeypatch.setenv("GEVAL_REPOSITORY", "none")
    assert find_repository(clone) is None
    monkeypatch.setenv("GEVAL_REPOSITORY", "https://someone:hunter2@example.org/a/b")
    with pytest.raises(ValueError, match="GEVAL_REPOSITORY") as error:
        find_repository(clone)
    assert "hunter2" not in str(error.value)


def test_gitlab_gets_binder_only(clone_of):
    repository = find_repository(clone_of("git@gitlab.com:made-up/course/book.git"))
    assert [button["url"] for button in buttons(repository, "a.ipynb")] == [
        "https://mybinder.org/v2/gl/made-up%2Fcourse%2Fbook/HEAD?urlpath=lab/tree/notebooks/a.ipynb"
    ]


@pytest.mark.parametrize("is_installed", [False, True])
def test_the_copy_for_colab_installs_geval_only_where_it_is_missing(monkeypatch, is_installed):
    cell = colab_copy(new_notebook(), "a.ipynb", MADE_UP).cells[0]
    code, shell = TransformerManager().transform_cell(cell.source), Mock()
    with monkeypatch.context() as patch:
        patch.setattr(importlib.util, "find_spec", lambda name: is_installed or None)
        exec(code, {"get_ipython": lambda: shell})
    install = ("pip", 'install --quiet "geval @ git+https://github.com/made-up/book.git"')
    calls = [call.args for call in shell.run_line_magic.call_args_list]
    assert calls == ([] if is_installed else [install])


def test_the_copy_for_colab_has_links_that_work_there():
    text = "[a](../a.ipynb#b) [d](https://example.org/d.md)"
    notebook = new_notebook(cells=[new_markdown_cell(text)])
    copy = colab_copy(notebook, "assignments/first.ipynb", MADE_UP)
    nbformat.validate(copy)
    assert copy.cells[1].source.split() == [
        "[a](https://colab.research.google.com/github/made-up/book/blob/colab-notebooks/a.ipynb#b)",
        "[d](https://example.org/d.md)",
    ]
    assert [cell.source for cell in notebook.cells] == [text]


@pytest.mark.parametrize(
    ("repository", "files", "command"),
    [
        (MADE_UP, f"{MADE_UP.url}/blob/HEAD", f'%pip install "geval @ git+{MADE_UP.url}.git"'),
        (Repository("gitlab.com", "a/b"), "https://gitlab.com/a/b/-/blob/HEAD", "gitlab.com/a/b"),
        (None, None, "`pip install .` in a clone"),
    ],
)
def test_a_download_says_how_to_install_and_has_no_dead_link(repository, files, command):
    text = "[a](a.ipynb) [Abel](https://example.org/abel)"
    notebook = new_notebook(cells=[new_markdown_cell(text)])
    copy = download_copy(notebook, "first.ipynb", repository)
    nbformat.validate(copy)
    links = f"[a]({files}/notebooks/a.ipynb)" if files else "a"
    assert copy.cells[0].source == f"{links} [Abel](https://example.org/abel)"
    assert command in copy.cells[1].source


def test_the_workflow_pushes_the_branch_that_the_buttons_open_and_tests_binders_python():
    jobs = yaml.safe_load((sources.root() / ".github/workflows/book.yml").read_text())["jobs"]
    assert jobs["colab"]["steps"][-1]["run"].endswith(f"origin {COLAB_BRANCH}\n")
    versions = [step.get("with", {}).get("python-version") for step in jobs["build"]["steps"]]
    runtime = (sources.root() / ".binder/runtime.txt").read_text()
    assert runtime.strip().removeprefix("python-") in versions
