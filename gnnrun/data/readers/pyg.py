"""Any PyG node-classification dataset, or a `Data` object."""

import inspect
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.config.datasets import PygDataset
from gnnrun.data.graph import Codebook, Graph
from gnnrun.data.masks import mask_role
from gnnrun.data.readers import npz
from gnnrun.errors import GnnrunError, MissingData
from gnnrun.named_classes import construct, import_target


def locate(dataset: PygDataset, data_dir: Path) -> list[Path]:
    """The class's source, and the files under a root that the user chose."""
    source = Path(inspect.getfile(import_target(dataset._target_, "dataset")))
    root = dataset.arguments.get("root")
    raw = sorted(path for path in Path(root).glob("**/raw/*") if path.is_file()) if root else []
    return [source, *raw]


def read(dataset: PygDataset, files: list[Path], data_dir: Path) -> Graph:
    return reread(dataset, files, data_dir, None)


def reread(
    dataset: PygDataset, files: list[Path], data_dir: Path, codebook: Codebook | None
) -> Graph:
    target = import_target(dataset._target_, "dataset")
    offered: dict[str, Any] = {"root": str(data_dir / target.__name__)}
    if dataset.name != target.__name__:
        offered["name"] = dataset.name
    try:
        with redirect_stdout(sys.stderr):
            graphs = construct(target, offered, dataset.arguments, "dataset")
    except OSError as error:
        root = dataset.arguments.get("root", offered["root"])
        raise MissingData(
            f"{target.__name__} could not get its files ({error}). Check the network, or put "
            f"them under {root}."
        ) from error
    if len(graphs) != 1:
        raise GnnrunError(
            f"{target.__name__} holds {len(graphs):,} graphs. Choose a dataset of one graph."
        )
    return npz.from_arrays(to_arrays(graphs[0]), dataset, codebook)


def to_arrays(data: Any) -> dict[str, Any]:
    """A `Data` object in the layout that `dataset=npz` reads."""
    import torch
    from torch_geometric.data import Data

    if not isinstance(data, Data) or data.y is None or data.edge_index is None:
        raise GnnrunError("The graph must be a homogeneous PyG Data object with edge_index and y.")
    _check_shapes(data)
    data = data.clone().detach().cpu()
    arrays = {"edges": data.edge_index.numpy().T, "node_labels": data.y.numpy()}
    if data.x is not None and data.x.layout != torch.strided:
        entries = data.x.to_sparse_coo().coalesce()
        x = sparse.csr_array((entries.values().numpy(), entries.indices().numpy()), data.x.shape)
        arrays |= {f"attr_{p}": getattr(x, p) for p in ("data", "indices", "indptr", "shape")}
    elif data.x is not None:
        arrays["node_features"] = data.x.float().numpy()
    if data.edge_weight is not None:
        arrays["edge_weights"] = data.edge_weight.numpy()
    if isinstance(data.edge_attr, torch.Tensor):
        arrays["edge_features"] = data.edge_attr.to_dense().float().numpy()
    for name, value in data:
        if mask_role(name) is not None:
            arrays[f"{name}s" if name.endswith("_mask") else name] = _by_split(
                value, data.num_nodes
            )
    return arrays


def _by_split(mask: Any, nodes: int) -> np.ndarray:
    """PyG has a column for each split, and the layout a row."""
    array = np.asarray(mask)
    return array.T if len(array) == nodes else array


def _check_shapes(data: Any) -> None:
    edges = data.edge_index
    if edges.ndim != 2 or len(edges) != 2 or edges.is_floating_point():
        raise GnnrunError(
            f"edge_index holds {edges.dtype} of shape {list(edges.shape)}. Give integers of shape "
            "[2, edges]."
        )
    if data.x is not None and data.x.ndim != 2:
        raise GnnrunError(f"x has shape {list(data.x.shape)}. Give it as [nodes, features].")
    if data.edge_weight is not None and data.edge_weight.shape != edges.shape[1:]:
        shape = list(data.edge_weight.shape)
        raise GnnrunError(f"edge_weight has shape {shape}. Give one number for each edge.")
