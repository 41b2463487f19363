"""Running where nothing beside the package can be written."""

import os
import shutil
from pathlib import Path

from conftest import ROOT
from helpers import TINY, result_in


def test_a_read_only_install_and_no_home_folder(command, tmp_path):
    """A file in a folder's place stops writes by the superuser too."""
    for name in ("gnnrun", "configs"):
        shutil.copytree(ROOT / name, f"site/{name}", ignore=shutil.ignore_patterns("__pycache__"))
    for package in Path("site").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    Path("no-home").touch()
    ours = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA_"))}
    ours |= {"PYTHONPATH": str(tmp_path / "site"), "HOME": str(tmp_path / "no-home")}
    command(*TINY, "model=sage", "sampler=neighbor", "hydra.run.dir=run", env=ours)
    assert result_in("run")["runs"][0]["epochs"] == 5
