"""What is timed against a peer."""

from collections.abc import Callable
from dataclasses import dataclass

import graphs


@dataclass(frozen=True)
class Case:
    name: str
    overrides: str
    epochs: int  # On our side. A peer runs for two seconds, or `peer_epochs`.
    target: float = 1
    peer: str = "pyg-tuned"
    peer_epochs: int | None = None
    whole_runs: int = 0  # If set, the whole process is timed, with this many seeds.
    change: Callable | None = None  # Alters the graph, which both sides then read from a file.


ARXIV = "dataset=ogbn-arxiv dataset.require_features=false"
SAMPLED = f"model=sage {ARXIV} sampler=neighbor sampler.fanouts=[30,30] stopping.keep=last"
LARGE = {"peer_epochs": 3, "change": graphs.with_random_features}
CORA_200 = {"overrides": "model=gcn dataset=cora", "epochs": 200, "peer_epochs": 199}
DENSE = "dataset.dense=true dataset.nodes=20000 dataset.features=128 dataset.degree=10"

TARGETS = [
    Case("GCN epoch, Cora", "model=gcn dataset=cora", 600, 4),
    Case("GCN epoch, CiteSeer", "model=gcn dataset=citeseer", 600, 4),
    Case("GCN epoch, PubMed", "model=gcn dataset=pubmed", 400, 15),
    Case("GAT epoch, Cora", "model=gat dataset=cora", 200, 4),
    Case("GAT epoch, CiteSeer", "model=gat dataset=citeseer", 200, 4),
    Case("GAT epoch, PubMed", "model=gat dataset=pubmed", 100, 4),
    Case("UniMP epoch, PubMed, full split", "model=unimp dataset=pubmed split=full", 20, 3),
    Case("GCN 3x256 epoch, arxiv", f"model=gcn {ARXIV}", 5, 2.2, "dgl", **LARGE),
    Case("Sampled SAGE 2x256 pass, arxiv", SAMPLED, 4, 2, "dgl", **LARGE),
    Case("Whole command, GCN on Cora", target=5, peer="pyg-plain", whole_runs=1, **CORA_200),
    Case("Whole command, runs=100", target=7, whole_runs=100, **CORA_200),
]
GPU = [
    Case("GCN epoch, Cora", "model=gcn dataset=cora", 600, 2),
    Case(
        "GCN 3x256 epoch, arxiv", f"model=gcn {ARXIV}", 100, 2, change=graphs.with_random_features
    ),
    Case("Sampled SAGE 2x256 pass, arxiv", SAMPLED, 6, 2, **LARGE),
]
WIDE = [
    *(
        Case(f"{model}, Cora", f"model={model} dataset=cora", 200)
        for model in ("sage", "mlp", "sgc", "cheb", "appnp")
    ),
    Case("label_prop, arxiv", f"model=label_prop {ARXIV} model.normalize=symmetric", 0, **LARGE),
    Case("gcnii, Cora", "model=gcnii dataset=cora", 15),
    Case("label_prop, PubMed", "model=label_prop dataset=pubmed model.normalize=symmetric", 0),
    *(
        Case(
            f"{model}, Cora, width {width}", f"model={model} dataset=cora model.hidden={width}", 40
        )
        for model, width in (("gcn", 512), ("gat", 16), ("gat", 512))
    ),
    *(
        Case(f"{model}, 20,000 nodes, dense features", f"model={model} {DENSE}", 20)
        for model in ("gcn", "sage", "gat", "unimp", "mlp", "sgc", "cheb", "appnp", "gcnii")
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
        for model in ("gcn", "sage", "gat")
    ),
]
