"""The limits of containers and of a cluster's jobs."""

from pathlib import Path

import pytest
from helpers import TINY

from gnnrun import machine

GB = 10**9
UNLIMITED = 9223372036854771712  # What version 1 writes for no limit.
# For each: /proc/self/cgroup, the mounts as (root, folder, type, options), and the groups' files.
# Every one leaves this process one core and one gigabyte.
LAYOUTS = {
    "container, version 2": (
        "0::/",
        [("/", "all", "cgroup2", "rw")],
        {"all/cpu.max": "150000 100000", "all/memory.max": GB},
    ),
    "container, version 1": (
        "4:memory:/docker/c\n3:cpu,cpuacct:/docker/c",
        [
            ("/docker/c", "memory", "cgroup", "rw,memory"),
            ("/docker/c", "cpu", "cgroup", "rw,cpu,cpuacct"),
        ],
        {
            "cpu/cpu.cfs_quota_us": 50000,
            "cpu/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": GB,
        },
    ),
    "job, version 2": (
        "0::/slurm/job_7/step_0",
        [("/", "all", "cgroup2", "rw")],
        {
            "all/slurm/job_7/step_0/memory.max": "max",
            "all/slurm/job_7/step_0/cpu.max": "max 100000",
            "all/slurm/job_7/cpu.max": "100000 100000",
            "all/slurm/job_7/memory.max": 3 * GB,
            "all/slurm/job_7/memory.stat": f"anon {2 * GB}\nfile {GB}",
            "all/slurm/job_8/memory.max": 1,
        },
    ),
    "job, both versions mounted": (
        "4:memory:/slurm/job_7/step_0\n1:cpu:/user\n0::/",
        [
            ("/", "memory", "cgroup", "rw,memory"),
            ("/", "cpu", "cgroup", "rw,cpu"),
            ("/", "all", "cgroup2", "rw"),
        ],
        {
            "cpu/cpu.cfs_quota_us": -1,
            "cpu/cpu.cfs_period_us": 100000,
            "cpu/user/cpu.cfs_quota_us": 100000,
            "cpu/user/cpu.cfs_period_us": 100000,
            "memory/slurm/job_7/step_0/memory.limit_in_bytes": UNLIMITED,
            "memory/slurm/job_7/memory.limit_in_bytes": 3 * GB,
            "memory/slurm/job_7/memory.stat": f"rss 0\ntotal_cache {GB}\ntotal_rss {2 * GB}",
        },
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_limits_of_control_groups(layout, cli, tmp_path, monkeypatch):
    groups, mounts, files = LAYOUTS[layout]
    mountinfo = "\n".join(
        f"30 20 0:26 {root} {tmp_path / folder} rw shared:4 - {kind} {kind} {options}"
        for root, folder, kind, options in mounts
    )
    for name, content in (files | {"self/cgroup": groups, "self/mountinfo": mountinfo}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{content}\n")
    monkeypatch.setattr("gnnrun.cgroups.PROCESS", tmp_path / "self")
    assert (machine.cores(), machine.free_memory()) == (1, GB)
    assert "1.0 GB is available" in cli(*TINY, "model.hidden=10000", "model.layers=3", status=1)


def test_a_system_without_control_groups(tmp_path, monkeypatch):
    monkeypatch.setattr("gnnrun.cgroups.PROCESS", tmp_path / "absent")
    assert machine.cores() >= 1 and machine.free_memory() > 0
