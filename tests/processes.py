"""Starting the real command in the background, and waiting on it."""

import os
import subprocess
import time

import psutil
import pytest
from conftest import COMMAND
from helpers import TINY

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")
ENDLESS = (
    *TINY[:2],
    "stopping=none",
    "trainer.epochs=1000000",
    "trainer.checkpoint_seconds=0.1",
    "hydra.run.dir=run",
)


def start(*words):
    return subprocess.Popen(
        [*COMMAND, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_gone(processes):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(is_alive, processes)))
