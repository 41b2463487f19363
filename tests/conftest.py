import os
import subprocess
import sys
from pathlib import Path

import pytest

os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # Tests share the cores.

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-P", "-m", "gnnrun"]
REAL_DATA = Path(os.environ.get("GNNRUN_DATA", "absent")).absolute()


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def sandbox(tmp_path, shared_cache, monkeypatch):
    """Each test has its own working folder, and no test touches the user's data or cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GNNRUN_CACHE", str(shared_cache))
    monkeypatch.setenv("GNNRUN_DATA", str(tmp_path / "no-data"))
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def real(monkeypatch, sandbox):
    """`real("Planetoid")` is that folder of the real data, which also becomes the data_dir."""

    def require(name):
        if not (REAL_DATA / name).exists():
            reason = f"needs the real {name} under $GNNRUN_DATA"
            pytest.fail(reason) if os.environ.get("GNNRUN_REQUIRE_DATA") else pytest.skip(reason)
        monkeypatch.setenv("GNNRUN_DATA", str(REAL_DATA))
        return REAL_DATA / name

    return require


@pytest.fixture
def command():
    """The real command, in a new process. Returns its output; no run may show a traceback."""

    def run(*words, status=0, **options):
        done = subprocess.run(
            [*COMMAND, *map(str, words)],
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            **options,
        )
        output = done.stderr + done.stdout
        assert done.returncode == status, output
        assert "Traceback" not in output
        return output

    return run


@pytest.fixture
def cli(capsys, monkeypatch):
    """The command's own dispatcher in this process, which spares importing torch again."""
    from gnnrun.cli import dispatch

    monkeypatch.setattr("gnnrun.machine.tune_process", lambda: None)

    def run(*words, status=0):
        returned = dispatch(list(map(str, words)))
        captured = capsys.readouterr()
        assert returned == status, captured.err + captured.out
        return captured.err + captured.out

    return run


@pytest.fixture
def simulated(monkeypatch):
    """Makes `device=auto` choose the device of `simulated_device.py`, in this process."""
    from simulated_device import simulating

    import gnnrun.predict.command  # noqa: F401  # It must be loaded for the loop below to see it.
    from gnnrun.training.devices import available_devices

    with simulating() as simulation:

        def with_simulated(setting):
            return [str(simulation.device)] if setting == "auto" else available_devices(setting)

        for name, module in list(sys.modules.items()):
            if name.startswith("gnnrun.") and hasattr(module, "available_devices"):
                monkeypatch.setattr(module, "available_devices", with_simulated)
        yield simulation
