"""What the package imports. `lint-imports` checks its layers."""

import re
import subprocess
import sys
from pathlib import Path

import geval


def test_importing_geval_loads_neither_numba_nor_matplotlib():
    script = "import sys, geval; print({'numba', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_no_package_imports_the_private_modules_of_another():
    root, found = Path(geval.__file__).parent, []
    for path in root.rglob("*.py"):
        imported = re.findall(r"from geval\.([a-z]\w*)\.(_\w+)", path.read_text(encoding="utf-8"))
        found += [(path, name) for name, _ in imported if name != path.relative_to(root).parts[0]]
    assert found == []
