"""A GraphML, GML or GEXF file, which `data/tables/opening.py` opens as two tables."""

from pathlib import Path

from gnnrun.config.datasets import NetworkxDataset
from gnnrun.data.readers import csv
from gnnrun.data.readers.csv import read, reread
from gnnrun.errors import GnnrunError

__all__ = ["locate", "read", "reread"]


def locate(dataset: NetworkxDataset, data_dir: Path) -> list[Path]:
    if not dataset.is_network(dataset.nodes):
        raise GnnrunError(
            f"dataset=networkx reads .graphml, .gml and .gexf files, and {dataset.nodes} is none "
            "of these. Use dataset=csv for tables, or give the graph to gnnrun.run in Python."
        )
    return list(dict.fromkeys(csv.locate(dataset, data_dir)))
