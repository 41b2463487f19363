"""Output folders that are in use, damaged or not writable."""

import ctypes
import os
from pathlib import Path

import pytest
from helpers import TINY, numbers
from processes import posix_only

from gnnrun.errors import GnnrunError

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def test_a_damaged_result_is_rebuilt_and_a_newer_one_refused(cli):
    cli(*TINY, "hydra.run.dir=run")
    path = Path("run/result.json")
    content = path.read_text()
    for damaged in (content[:100], "[]", content.replace('"runs": [', '"runs": [1,')):
        path.write_text(damaged)
        with pytest.raises(GnnrunError, match=r"result.json is damaged .*gnnrun resume run"):
            cli("report", "run")
        cli("resume", "run")
        assert path.read_text() == content
    path.write_text(
        content.replace('"format": 1', '"format": 3').replace('"format": 2', '"format": 3')
    )
    for name in ("report", "resume", "predict"):
        with pytest.raises(GnnrunError, match=r"format 3, from a newer gnnrun"):
            cli(name, "run")
    assert '"format": 3' in path.read_text()


def test_results_and_other_files_are_never_overwritten(cli):
    cli(*TINY, "hydra.run.dir=run")
    before = numbers("run")
    for words in (["seed=1", "hydra.run.dir=run"], ["-m", "seed=1,2", "hydra.sweep.dir=run"]):
        with pytest.raises(GnnrunError, match="already holds results"):
            cli(*TINY, *words)
    assert numbers("run") == before
    Path("config.yaml").write_text("mine")
    with pytest.raises(GnnrunError, match="that a run would replace"):
        cli(*TINY, "hydra.run.dir=.")


def test_an_output_folder_that_cannot_be_written(command):
    Path("file").touch()
    assert "Check the path and its permissions" in command(
        *TINY, "hydra.run.dir=file/run", status=1
    )


@posix_only
def test_a_read_only_output_folder(command):
    def give_up_overriding_permissions():  # The superuser could otherwise write anywhere.
        if os.geteuid() == 0 and ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE):
            raise PermissionError

    Path("locked").mkdir(0o500)
    for words in (["hydra.run.dir=locked"], ["-m", "seed=0,1", "hydra.sweep.dir=locked/sweep"]):
        output = command(*TINY, *words, status=1, preexec_fn=give_up_overriding_permissions)
        assert "Permission denied" in output and "choose another" in output
    assert not any(Path("locked").iterdir())
