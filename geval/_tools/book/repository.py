"""The repository's public address, and the links that open its notebooks elsewhere."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

#: Colab opens only what a GitHub branch holds, so the workflow pushes its copies to this one.
COLAB_BRANCH = "colab-notebooks"
_BINDER_PROVIDERS = {"github.com": "gh", "gitlab.com": "gl"}

# Only the host and the path are ever kept: what comes before the @ may be a password.
_ADDRESS = re.compile(
    r"(?:[a-z+]+://)?(?:[^/]*@)?(?:www\.|ssh\.)?(?P<host>[a-z.]+)(?::\d+/|:/?|/)"
    r"(?P<path>[\w.-]+(?:/[\w.-]+)+)/?",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Repository:
    host: str
    path: str
    #: A branch, tag or commit. HEAD is the default branch.
    revision: str = "HEAD"

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.path}"

    @property
    def requirement(self) -> str:
        """What pip needs to install the package from here."""
        suffix = "" if self.revision == "HEAD" else f"@{self.revision}"
        return f"geval @ git+{self.url}.git{suffix}"

    @property
    def has_colab(self) -> bool:
        return self.host == "github.com"

    def notebook_url(self, notebook: str) -> str:
        """`notebook` is a path below the folder of notebooks, here and for Binder and Colab."""
        view = "blob" if self.host == "github.com" else "-/blob"
        return f"{self.url}/{view}/{self.revision}/notebooks/{notebook}"

    def binder_url(self, notebook: str) -> str:
        provider = _BINDER_PROVIDERS[self.host]
        name = self.path if provider == "gh" else quote(self.path, safe="")
        return (
            f"https://mybinder.org/v2/{provider}/{name}/{quote(self.revision, safe='')}"
            f"?urlpath=lab/tree/notebooks/{notebook}"
        )

    def colab_url(self, notebook: str) -> str:
        return (
            f"https://colab.research.google.com/github/{self.path}/blob/{COLAB_BRANCH}/{notebook}"
        )


def find_repository(root: Path) -> Repository | None:
    """Return the repository that GEVAL_REPOSITORY names, or else the origin of the clone `root`."""
    named = os.environ.get("GEVAL_REPOSITORY", "").strip()
    if named.lower() == "none":
        return None
    match = _ADDRESS.fullmatch(named or _origin(root))
    if match and _is_hosted(match["host"].lower(), match["path"]):
        return Repository(match["host"].lower(), match["path"].removesuffix(".git"), _revision())
    if named:
        raise ValueError(
            "GEVAL_REPOSITORY is not the address of a repository on github.com or gitlab.com "
            "(it is not shown, as it may hold a password). Set it to the like of "
            "https://github.com/OWNER/NAME, or to 'none' for no launch buttons."
        )
    return None


def _is_hosted(host: str, path: str) -> bool:
    if host == "github.com":
        return path.count("/") == 1
    # GitLab nests groups, and marks the pages below a repository with a dash.
    return host in _BINDER_PROVIDERS and "/-/" not in path


def _revision() -> str:
    revision = os.environ.get("GEVAL_REVISION", "").strip() or "HEAD"
    if not re.fullmatch(r"[\w./-]+", revision, re.ASCII):
        raise ValueError(
            f"GEVAL_REVISION={revision!r} is not allowed. Name a branch, a tag or a commit."
        )
    return revision


def _origin(root: Path) -> str:
    # An installed package may lie inside someone else's clone, whose remote git would report.
    if not (root / ".git").exists():
        return ""
    try:
        command = ["git", "-C", str(root), "config", "--local", "--get", "remote.origin.url"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""
