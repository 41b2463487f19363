"""Several commands at once."""

from pathlib import Path

from helpers import TINY, load, numbers
from processes import ENDLESS, start, wait_for


def test_a_sweep_and_its_jobs_keep_each_other_out():
    def assert_refused(folder):
        with start("resume", folder) as second:
            try:
                assert "Another gnnrun is working" in second.communicate(timeout=60)[0]
            finally:
                second.kill()
        assert second.returncode == 1

    with start("-m", *ENDLESS[:-1], "seed=0,1", "workers=1", "hydra.sweep.dir=s") as sweep:
        try:
            wait_for(Path("s/0/seed-0/unfinished.pt").exists)
            assert_refused("s/1")
        finally:
            sweep.kill()
    with start("resume", "s/1") as job:
        try:
            wait_for(Path("s/1/seed-1/unfinished.pt").exists)
            assert_refused("s")
        finally:
            job.kill()


def test_eight_commands_at_once_on_a_cold_cache():
    processes = [start(*TINY, "cache_dir=cold") for _ in range(8)]
    outputs = [process.communicate(timeout=600)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * 8, outputs
    results = [numbers(path.parent) for path in Path("outputs").rglob("result.json")]
    assert len(results) == 8 and all(result == results[0] for result in results)
    assert len(list(Path("cold").iterdir())) == 1 and load(*TINY, "cache_dir=cold").num_nodes == 200
