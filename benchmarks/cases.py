"""What is timed against a peer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import graphs


@dataclass(frozen=True)
class Case:
    name: str
    overrides: str
    epochs: int  # On our side. A peer runs for two seconds, or `peer_epochs`.
    target: float = 2
    target_with_onednn: float | None = None  # On AMD processors with AVX-512, if it is higher.
    peer: str = "pyg-tuned"
    peer_epochs: int | None = None
    is_large: bool = False  # If so, the peer gets every core, and one thread is not tried.
    whole_runs: int = 0  # If set, the whole process is timed, with this many seeds.
    change: Callable | None = None  # Alters the graph, which both sides then read from a file.


ARXIV = "dataset=ogbn-arxiv dataset.require_features=false"
SAMPLED = f"model=sage {ARXIV} sampler=neighbor sampler.fanouts=[30,30] stopping.keep=last"
LARGE = {"peer_epochs": 3, "is_large": True, "change": graphs.with_random_features}
CORA_200 = {"overrides": "model=gcn dataset=cora", "epochs": 200, "peer_epochs": 199}
DENSE = "dataset.dense=true dataset.nodes=20000 dataset.features=128 dataset.degree=10"
NETWORKS = ("gcn", "sage", "gat", "gatv2", "gin", "unimp", "mlp", "sgc", "cheb", "appnp", "gcnii")


def deep(name, graph, model, epochs, target, target_with_onednn):
    """A residual network with a head, as Luo et al. 2024 train them."""
    skeleton = "model.head=true model.residual=linear model.activation=relu"
    overrides = f"{model} {skeleton} dataset=npz dataset.path={{graphs}}/{graph}.npz"
    return Case(name, overrides, epochs, target, target_with_onednn, peer_epochs=4, is_large=True)


def on_gpu(case):
    target = 3 if "arxiv" in case.name else 4
    epochs = {"epochs": 200, "peer_epochs": 100}
    return replace(case, peer="pyg-tuned", target=target, target_with_onednn=None, **epochs)


TARGETS = [
    Case("GCN epoch, Cora", "model=gcn dataset=cora", 600, 4),
    Case("GCN epoch, CiteSeer", "model=gcn dataset=citeseer", 600, 4),
    Case("GCN epoch, PubMed", "model=gcn dataset=pubmed", 400, 15),
    Case("GAT epoch, Cora", "model=gat dataset=cora", 200, 4),
    Case("GAT epoch, CiteSeer", "model=gat dataset=citeseer", 200, 4),
    Case("GAT epoch, PubMed", "model=gat dataset=pubmed", 100, 4),
    Case("UniMP epoch, PubMed, full split", "model=unimp dataset=pubmed split=full", 20, 3),
    Case("GIN epoch, Cora", "model=gin dataset=cora", 200),
    Case("GIN epoch, Photo", "model=gin dataset=photo", 30),
    Case("GATv2 epoch, Cora", "model=gatv2 dataset=cora", 200),
    Case("GATv2 epoch, Photo", "model=gatv2 dataset=photo", 20),
    Case("GCN 3x256 epoch, arxiv", f"model=gcn {ARXIV}", 6, 2.2, 3.3, "dgl", **LARGE),
    Case("Sampled SAGE 2x256 pass, arxiv", SAMPLED, 4, 1.8, 2.2, "dgl", **LARGE),
    deep(
        "GCN 12x64 epoch, Minesweeper",
        "minesweeper",
        "model=gcn model.layers=12 model.norm=batch",
        epochs=30,
        target=5.5,
        target_with_onednn=9,
    ),
    deep(
        "GAT 15x64 epoch, Minesweeper",
        "minesweeper",
        "model=gat model.layers=15 model.heads=1 model.norm=batch",
        epochs=15,
        target=3,
        target_with_onednn=4.5,
    ),
    deep(
        "GCN 6x256 epoch, Photo",
        "photo",
        "model=gcn model.layers=6 model.hidden=256 model.norm=layer",
        epochs=8,
        target=2.6,
        target_with_onednn=4,
    ),
    deep(
        "SAGE 3x256 epoch, Squirrel",
        "squirrel_filtered",
        "model=sage model.layers=3 model.hidden=256 model.norm=batch",
        epochs=50,
        target=5,
        target_with_onednn=7,
    ),
    Case("Whole command, GCN on Cora", target=5, peer="pyg-plain", whole_runs=1, **CORA_200),
    Case("Whole command, runs=100", target=14, whole_runs=100, **CORA_200),
]
ON_GPU = ("GCN epoch, Cora", "GAT epoch, PubMed", "UniMP", "3x256", "Minesweeper", "6x256")
GPU = [
    *(on_gpu(case) for case in TARGETS if any(part in case.name for part in ON_GPU)),
    Case("GAT 2x256 epoch, Tolokers", "model=gat model.hidden=256 dataset=tolokers", 200, 3),
    Case("Sampled SAGE 2x256 pass, arxiv", SAMPLED, 6, 3, **LARGE),
]
WIDE = [
    *(
        Case(f"{model}, Cora", f"model={model} dataset=cora", 200)
        for model in ("sage", "mlp", "sgc", "cheb", "appnp")
    ),
    Case("label_prop, arxiv", f"model=label_prop {ARXIV} model.normalize=symmetric", 0, **LARGE),
    Case("gcnii, Cora", "model=gcnii dataset=cora", 15),
    Case("gcnii, PubMed", "model=gcnii dataset=pubmed", 4),
    Case("sage 4x512, PubMed", "experiment=luo2024/sage dataset=pubmed", 8),
    Case("label_prop, PubMed", "model=label_prop dataset=pubmed model.normalize=symmetric", 0),
    *(
        Case(
            f"{model}, Cora, width {width}", f"model={model} dataset=cora model.hidden={width}", 40
        )
        for model, width in (("gcn", 512), ("gat", 16), ("gat", 512))
    ),
    *(
        Case(f"{model}, 20,000 nodes, dense features", f"model={model} {DENSE}", 20)
        for model in NETWORKS
    ),
    *(
        Case(f"{model}, five huge hubs", f"model={model} {DENSE}", 20, change=graphs.with_hubs)
        for model in ("gcn", "gat")
    ),
    *(
        Case(
            f"{model}, Tolokers",
            f"model={model} dataset=npz dataset.path={{data}}/own/npz/tolokers.npz",
            12,
        )
        for model in ("gcn", "sage", "gat", "gatv2", "gin")
    ),
]
