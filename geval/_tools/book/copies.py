"""Copies of a notebook that work alone: the one to download, and the one that Colab opens."""

import copy
import posixpath
import re
from collections.abc import Callable

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from geval._tools.book.repository import Repository

#: An inline link to another notebook.
RELATIVE_LINK = re.compile(
    r"\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)\]"
    r"\((?P<path>[\w./-]+\.ipynb)(?P<fragment>#[^\s)]*)?\)"
)

# The test for geval keeps a handed-in copy from installing anything while it is graded.
_INSTALL = """\
# Colab starts without geval, so run this cell first.
{hint}import importlib.util

if importlib.util.find_spec("geval") is None:
    %pip install --quiet {requirement}\
"""
_UPLOAD = "# Before that, upload the file geval-....whl from your instructor in the Files panel.\n"
_HINT = """\
> **Before you run this notebook**, install the package `geval`. It needs Python 3.11 or newer, \
and it is not on PyPI. Run {command}, and restart the kernel. The command \
`geval notebooks my-folder` then gives you all the chapters, linked to each other, and the manual.\
"""


def download_copy(notebook: NotebookNode, name: str, repository: Repository | None) -> NotebookNode:
    """Return a copy that says how to install the package, and whose links need no other file."""
    command = "`pip install .` in a clone of the book's repository"
    if repository:
        command = f'`%pip install "{repository.requirement}"` in a new cell'
    address = repository.notebook_url if repository else None
    notebook = _relink(notebook, name, address)
    _insert(notebook, 1, new_markdown_cell(_HINT.format(command=command), id="install"))
    return notebook


def colab_copy(notebook: NotebookNode, name: str, repository: Repository) -> NotebookNode:
    """Return a copy that installs the package, and whose links need no other file."""
    notebook = _relink(notebook, name, repository.colab_url)
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "code" and {"solution", "hide-input"} & set(tags):
            # Colab labels a folded cell with this line.
            title = "Solution" if "solution" in tags else "Supporting code"
            cell.source = f"# @title {title}\n{cell.source}"
    add_install_cell(notebook, repository)
    return notebook


def add_install_cell(notebook: NotebookNode, repository: Repository | None) -> None:
    """Begin with a cell that installs the package: from `repository`, or else from a wheel."""
    if repository:
        code = _INSTALL.format(hint="", requirement=f'"{repository.requirement}"')
    else:
        code = _INSTALL.format(hint=_UPLOAD, requirement="./geval-*.whl")
    _insert(notebook, 0, new_code_cell(code, id="install"))


def _relink(
    notebook: NotebookNode, name: str, address: Callable[[str], str] | None
) -> NotebookNode:
    """A link with no public address becomes text."""

    def absolute(link: re.Match[str]) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), link["path"]))
        if address is None:
            return link["text"]
        return f"[{link['text']}]({address(path)}{link['fragment'] or ''})"

    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = RELATIVE_LINK.sub(absolute, cell.source)
    return notebook


def _insert(notebook: NotebookNode, index: int, cell: NotebookNode) -> None:
    """Insert the cell, and drop any that has its id: a handout brings an install cell along."""
    notebook.cells = [other for other in notebook.cells if other.get("id") != cell.id]
    if notebook.nbformat_minor < 5:  # cells have no ids before that
        del cell["id"]
    notebook.cells.insert(index, cell)
