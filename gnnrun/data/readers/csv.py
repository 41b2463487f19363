"""A node table and an edge table of the user's own. The work is done in `data/tables/`."""

from pathlib import Path

from gnnrun.config.datasets import TableDataset
from gnnrun.data.graph import Codebook, Graph
from gnnrun.data.tables.sentence_model import model_files


def locate(dataset: TableDataset, data_dir: Path) -> list[Path]:
    files = [path for path in (dataset.nodes, dataset.edges, dataset.features) if path is not None]
    return files + model_files(dataset.text) if isinstance(dataset.text, Path) else files


def read(dataset: TableDataset, files: list[Path], data_dir: Path) -> Graph:
    from gnnrun.data.tables.assembly import fit_tables  # A cached graph needs no DuckDB.

    return fit_tables(dataset)


def reread(dataset: TableDataset, files: list[Path], data_dir: Path, codebook: Codebook) -> Graph:
    from gnnrun.data.tables.assembly import reread_tables

    return reread_tables(dataset, codebook)
