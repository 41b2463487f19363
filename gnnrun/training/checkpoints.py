"""Tensors and plain values on disk, opened without running any pickled code."""

import io
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch

from gnnrun.errors import GnnrunError
from gnnrun.files import write_atomically


class DamagedCheckpoint(GnnrunError):
    pass


def save(path: Path, state: dict[str, Any]) -> None:
    buffer = io.BytesIO()  # Writing to a file, torch would hide a full disk behind its own error.
    torch.save(state, buffer)
    write_atomically(path, buffer.getvalue())


def load(path: Path) -> dict[str, Any]:
    """Onto the CPU, whichever device wrote it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():  # Torch stores checksums but does not check them.
                raise zipfile.BadZipFile(damaged)
        return torch.load(path, map_location="cpu", weights_only=True)
    except (
        zipfile.BadZipFile,
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        ValueError,
    ) as error:
        raise DamagedCheckpoint(
            f"{path} is damaged, or holds more than tensors. Delete {path.parent}, and "
            "`gnnrun resume` will train that seed again."
        ) from error
