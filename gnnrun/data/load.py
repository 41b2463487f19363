"""A dataset's settings -> its Graph, through the cache."""

import hashlib
import importlib
import json
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, cast, runtime_checkable

from filelock import FileLock

from gnnrun.config.datasets import Dataset
from gnnrun.config.schema import Session
from gnnrun.data import cache
from gnnrun.data.graph import Codebook, Graph
from gnnrun.data.positions import read_positions
from gnnrun.data.transforms import prepare
from gnnrun.errors import GnnrunError

CACHE_VERSION = 4  # Raise it when a reader or a transform changes what it produces.


class Reader(Protocol):
    """What each module of `data/readers/` provides."""

    def locate(self, dataset: Dataset, data_dir: Path) -> list[Path]:
        """The files that the graph is made from, downloaded if need be."""

    def read(self, dataset: Dataset, files: list[Path], data_dir: Path) -> Graph: ...


@runtime_checkable
class Rereader(Protocol):
    """A reader that decides how to use the files, and records that in the graph's codebook."""

    def reread(
        self, dataset: Dataset, files: list[Path], data_dir: Path, codebook: Codebook
    ) -> Graph:
        """The graph as it was read when `codebook` was made, whatever `read` would decide now."""


@dataclass(frozen=True)
class _Kept:
    """A graph, and what was asked for when it was loaded."""

    graph: Graph
    dataset: Dataset
    data_dir: Path
    codebook: Codebook | None

    def answers(self, dataset: Dataset, data_dir: Path, codebook: Codebook | None) -> bool:
        same_files = dataset == self.dataset and data_dir == self.data_dir
        return same_files and codebook in (self.codebook, self.graph.codebook)


class GraphKeeper:
    """Holds the last graph, as consecutive seeds and jobs usually share one."""

    def __init__(self) -> None:
        self._kept: _Kept | None = None

    def load(
        self,
        dataset: Dataset,
        session: Session,
        codebook: Codebook | None = None,
        run: Path | None = None,
    ) -> Graph:
        if self._kept is None or not self._kept.answers(dataset, session.data_dir, codebook):
            self.forget()  # Free its memory first.
            graph = load_graph(dataset, session.data_dir, session.cache_dir, codebook, run)
            self._kept = _Kept(graph, dataset, session.data_dir, codebook)
        return self._kept.graph

    def forget(self) -> None:
        self._kept = None


def load_graph(
    dataset: Dataset,
    data_dir: Path,
    cache_dir: Path,
    codebook: Codebook | None = None,
    run: Path | None = None,
) -> Graph:
    """With the `codebook` that is stored in the folder `run`, the graph is read as it was then."""
    reader = cast(Reader, importlib.import_module(f"gnnrun.data.readers.{dataset.reader}"))
    files = reader.locate(dataset, data_dir)
    identity = repr((replace(dataset, mmap=False), [str(path.resolve()) for path in files]))
    folder = cache_dir / f"{dataset.reader}-{_short_hash(identity)}"
    stamp = _stamp(files)

    graph = cache.read(folder, stamp, dataset.mmap)
    if not isinstance(reader, Rereader):
        codebook = None
    if codebook is not None and (graph is None or graph.codebook != codebook):
        folder = folder.with_name(f"{folder.name}-{_short_hash(json.dumps(codebook))}")
        graph = cache.read(folder, stamp, dataset.mmap)
    if graph is None:
        _make_folder(folder)
        with FileLock(folder / "build.lock"):
            graph = cache.read(folder, stamp, dataset.mmap)  # Built while we waited, perhaps.
            if graph is None:
                built = _read(reader, dataset, files, data_dir, codebook)
                built = prepare(with_stored_positions(built, run), dataset)
                cache.write(folder, built, stamp)
                del built  # Read it back, so that the first run gets what later ones will.
                graph = cache.read(folder, stamp, dataset.mmap)
    if graph is None:
        raise GnnrunError(f"{folder} does not keep what is written to it. Set another cache_dir.")
    marked = any((path.parent / "GENERATED").exists() for path in files)
    return replace(graph, generated=True) if marked else graph


def with_stored_positions(graph: Graph, run: Path | None) -> Graph:
    if run is None or "positions" not in graph.codebook:
        return graph
    return replace(graph, positions=read_positions(run, graph.codebook["positions"]))


def _stamp(files: list[Path]) -> str:
    """Text that changes when the files do, or the way in which they are read."""
    stats = [path.stat() for path in files]
    versions = [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]
    return repr([CACHE_VERSION, *versions])


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It may hold private data.
    except OSError as error:
        raise GnnrunError(
            f"The cache folder {folder.parent} cannot be made ({error.strerror}). Set cache_dir, "
            "or GNNRUN_CACHE, to a folder that you can write to."
        ) from error


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _read(
    reader: Reader, dataset: Dataset, files: list[Path], data_dir: Path, codebook: Codebook | None
) -> Graph:
    try:
        if codebook is not None and isinstance(reader, Rereader):
            return reader.reread(dataset, files, data_dir, codebook)
        return reader.read(dataset, files, data_dir)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        where: Path | str = dataset.name
        if len(files) == 1:
            where = files[0]
        elif files:
            where = files[0].parent
        raise GnnrunError(
            f"{where} is damaged or not in the {dataset.reader} layout ({error}). "
            "Replace it; a downloaded dataset is fetched again once it is deleted."
        ) from error
