"""Telling gnnrun's own outputs from files that a user made or edited, which it never replaces.

Each output has a receipt in the hidden folder `.gnnrun` beside it: its checksum, and what it was
made from.
"""

from pathlib import Path

from gnnrun.files import sha256, write_atomically

RECEIPTS = ".gnnrun"


def note_written(path: Path, source: str = "") -> None:
    write_atomically(_receipt(path), f"{sha256(path)} {source}")


def is_replaceable(path: Path, source: str | None = None) -> bool:
    """Whether `path` is absent, empty, or an output of ours that nobody has edited. If `source` is
    given, the output must also have been made from it."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return True
    if not path.is_file() or not _receipt(path).is_file():
        return False
    checksum, _, made_from = _receipt(path).read_text("utf-8", "replace").partition(" ")
    return source in (None, made_from) and checksum == sha256(path)


def free_name(path: Path, source: str | None = None) -> Path:
    """The first of NAME, NAME-2, ... that is replaceable."""
    candidate = path
    number = 1
    while not is_replaceable(candidate, source):
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate


def write_beside(path: Path, content: str | bytes) -> Path:
    """Write to `path` or, if a user's file is there, beside it. Returns where."""
    data = content.encode() if isinstance(content, str) else content
    if not (path.is_file() and path.read_bytes() == data):
        path = free_name(path)
        write_atomically(path, data)
    note_written(path)
    return path


def _receipt(path: Path) -> Path:
    return path.parent / RECEIPTS / path.name
