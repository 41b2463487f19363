"""LINQS pairs: NAME.content (id, features, class) and NAME.cites (cited id, citing id)."""

from pathlib import Path

import numpy as np

from gnnrun.config.datasets import LinqsDataset
from gnnrun.data.download import fetch_archive
from gnnrun.data.graph import Graph, build_adjacency
from gnnrun.data.labels import number_labels
from gnnrun.errors import GnnrunError

SUFFIXES = (".content", ".cites")


def locate(dataset: LinqsDataset, data_dir: Path) -> list[Path]:
    if dataset.path is None:
        names = [Path(dataset.folder).name + suffix for suffix in SUFFIXES]
        return fetch_archive(data_dir / dataset.folder, dataset.url, names)
    found = sorted(dataset.path.glob("*.content")) if dataset.path.is_dir() else [dataset.path]
    if len(found) != 1:
        raise GnnrunError(
            f"{dataset.path} holds {len(found)} .content files. Set dataset.path to one such file."
        )
    return [found[0].with_suffix(suffix) for suffix in SUFFIXES]


def read(dataset: LinqsDataset, files: list[Path], data_dir: Path) -> Graph:
    import pandas

    options = {"sep": r"\s+", "header": None, "keep_default_na": False}
    content = pandas.read_csv(files[0], dtype={0: str}, **options)
    cites = pandas.read_csv(files[1], dtype=str, **options)
    ids = pandas.Index(content[0])
    if ids.has_duplicates:
        repeated = ids[ids.duplicated()][0]
        raise GnnrunError(f"{files[0]} lists {repeated} more than once. Keep one line for each id.")
    if cites.shape[1] != 2:
        raise ValueError(f"{files[1].name} must have two ids on each line")
    cited = ids.get_indexer(cites[0])
    citing = ids.get_indexer(cites[1])
    known = (cited >= 0) & (citing >= 0)  # LINQS's own CiteSeer cites papers that it lacks.
    labels, classes = number_labels(content.iloc[:, -1].to_numpy(str))
    return Graph(
        features=content.iloc[:, 1:-1].to_numpy(np.float32),
        adjacency=build_adjacency(citing[known], cited[known], len(ids)),
        labels=labels,
        classes=classes,
        ids=ids.to_numpy(str),
        notes=[] if known.all() else [f"dropped {(~known).sum():,} citations of unknown papers"],
    )
