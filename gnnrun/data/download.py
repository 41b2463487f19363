"""Fetching a dataset's raw files: under a lock, and never half a file under its final name."""

import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

from gnnrun.errors import MissingData, explain
from gnnrun.files import replacing, sha256

TIMEOUT_SECONDS = (5, 30)  # To connect; between two pieces of the answer.
DAMAGED_ARCHIVE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError)


def fetch_files(folder: Path, base_url: str, checksums: Mapping[str, str | None]) -> list[Path]:
    """Make sure that `folder` has each named file from `base_url`."""
    paths = [folder / name for name in checksums]
    if _all_exist(paths):
        return paths
    origin = f"{base_url}/{paths[0].name}" if len(paths) == 1 else f"{base_url}/"
    with _downloading(folder, paths, origin):
        for path in paths:
            if not path.exists():
                with replacing(path) as scratch:
                    _download(f"{base_url}/{path.name}", scratch)
                    _verify(scratch, path.name, checksums[path.name])
    return paths


def fetch_file(folder: Path, url: str, checksum: str | None) -> Path:
    base_url, _, name = url.rpartition("/")
    return fetch_files(folder, base_url, {name: checksum})[0]


def fetch_archive(folder: Path, url: str, names: Sequence[str]) -> list[Path]:
    """Make sure that `folder` has `names`, which lie under the archive's one top folder."""
    paths = [folder / name for name in names]
    if _all_exist(paths):
        return paths
    with _downloading(folder, paths, url):
        if not _all_exist(paths):  # Another process may have fetched them while we waited.
            with tempfile.TemporaryDirectory(suffix=".partial", prefix=".", dir=folder) as scratch:
                _download_and_unpack(url, Path(scratch), folder, names)
    return paths


def _all_exist(paths: Sequence[Path]) -> bool:
    return all(path.exists() for path in paths)


def _download_and_unpack(url: str, scratch: Path, folder: Path, names: Sequence[str]) -> None:
    archive = scratch / "archive"
    unpacked = scratch / "unpacked"
    _download(url, archive)
    if url.endswith(".zip"):
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(unpacked)  # Strips ".." and drive letters, and makes no links.
    else:
        _unpack_tar(archive, unpacked)
    for name in names:
        if not any(unpacked.glob(f"*/{name}")):
            raise MissingData(f"the archive has no {name}")
    # Everything is replaced, so that the files never mix two copies of the dataset.
    for path in sorted(path for path in unpacked.glob("*/**/*") if path.is_file()):
        destination = folder.joinpath(*path.relative_to(unpacked).parts[1:])
        destination.parent.mkdir(parents=True, exist_ok=True)
        path.replace(destination)


def _unpack_tar(archive: Path, folder: Path) -> None:
    """Only plain files, and only inside `folder`. Python before 3.11.4 has no filter for that."""
    with tarfile.open(archive) as tarred:
        for member in filter(tarfile.TarInfo.isfile, tarred):
            path = (folder / member.name).resolve()
            if not path.is_relative_to(folder.resolve()):
                raise MissingData(f"the archive's {member.name} lies outside its folder")
            content = tarred.extractfile(member)
            assert content is not None
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)


@contextmanager
def _downloading(folder: Path, paths: Sequence[Path], origin: str) -> Iterator[None]:
    """Hold the folder's lock, and turn any fault into advice on getting the files by hand."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".download.lock"):
            yield
    except (OSError, MissingData, *DAMAGED_ARCHIVE) as error:
        missing = [path.relative_to(folder).as_posix() for path in paths if not path.exists()]
        raise MissingData(
            f"Could not download {origin}: {_cause(error).rstrip('.')}.\n"
            f"Try again, or put these files in {folder} (data_dir or $GNNRUN_DATA moves that "
            f"folder):\n  {', '.join(missing)}"
        ) from error


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be verified"
    if isinstance(error, requests.RequestException):
        return "the connection failed, stalled or broke off"
    return explain(error) or "the file that arrived is damaged"


def _download(url: str, destination: Path) -> None:
    import requests

    console = Console(stderr=True, markup=False, highlight=False)
    bar = Progress(
        BarColumn(),
        DownloadColumn(),
        TransferSpeedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        console.print(f"Downloading {url}", soft_wrap=True)
        with bar, destination.open("wb") as file:
            task = bar.add_task(url, total=int(response.headers.get("Content-Length", 0)) or None)
            for chunk in response.iter_content(1 << 16):
                bar.advance(task, file.write(chunk))


def _verify(path: Path, name: str, checksum: str | None) -> None:
    if checksum is not None and sha256(path) != checksum:
        raise MissingData(f"{name} does not have the published checksum")
    if name.endswith(".npz") and not zipfile.is_zipfile(path):
        raise MissingData(f"{name} is not a NumPy archive")
