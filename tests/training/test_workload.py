"""Work that cannot fit in memory is refused, with a remedy."""

import sys

import pytest


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("dataset.nodes=2000000000", "Lower dataset.nodes"),
        ("dataset.nodes=3000000000", "from 1 to 2e9"),
        ("model.hidden=2000000000", "Lower model.hidden"),
    ],
)
def test_work_that_cannot_fit_is_refused(words, remedy, command):
    assert remedy in command(words, status=1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_under_a_memory_cap(command):
    import resource

    cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (12 << 30, 12 << 30))}
    words = (
        "dataset.nodes=100000",
        "dataset.features=8",
        "model.hidden=16384",
        "device=cpu",
        "trainer.threads=1",
    )
    assert "Use sampler=neighbor" in command(*words, status=1, **cap)
