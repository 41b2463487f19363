"""The limits that Linux control groups put on this process, in a container or a cluster's job."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

PROCESS = Path("/proc/self")


def core_limits() -> Iterator[int]:
    """The whole cores that each quota amounts to."""
    for group in _groups("cpu"):
        version_1 = _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        quota = _numbers(group / "cpu.max") or version_1
        if len(quota) == 2:
            yield quota[0] // quota[1]


def memory_left() -> Iterator[int]:
    """The bytes left under each limit. Cached files count as free, as the kernel drops them."""
    for group in _groups("memory"):
        for limit in _numbers(group / "memory.max") or _numbers(group / "memory.limit_in_bytes"):
            usage = dict(line.split() for line in _read(group / "memory.stat").splitlines())
            yield limit - int(usage.get("anon") or usage.get("total_rss") or 0)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of the groups above it, whose limits also apply."""
    own: dict[str, PurePosixPath] = {}  # By controller; version 2 names none.
    for line in _read(PROCESS / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        own |= dict.fromkeys(controllers.split(","), PurePosixPath(path))
    for line in _read(PROCESS / "mountinfo").splitlines():
        words = line.split(" ")
        root, mount = words[3:5]
        kind = words[-3]
        options = words[-1].split(",")
        if kind == "cgroup2":
            group = own.get("")
        elif kind == "cgroup" and controller in options:
            group = own.get(controller)
        else:
            continue
        if group is not None and group.is_relative_to(root):  # A container mounts only its part.
            inside = group.relative_to(root)
            yield from (Path(mount, level) for level in (inside, *inside.parents))


def _numbers(path: Path) -> list[int]:
    """The numbers in the file, leaving out "max" and -1, which mean no limit."""
    return [int(word) for word in _read(path).split() if word.isdigit()]


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:  # Another system than Linux, or a group without that file.
        return ""
