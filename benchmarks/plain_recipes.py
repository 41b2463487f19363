"""The recipes whose cells miss their published figures, as plain PyG scripts.

Usage: plain_recipes.py RECIPE DATASET --data DATA_DIR [--runs N]

It uses neither gnnrun's code nor its configs, so a gap that it shares is not gnnrun's doing.
tests/test_plain_recipes.py starts both from the same weights, and compares them epoch by epoch.
"""

import argparse
import math
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from plain_networks import ChenGcnii, LuoNetwork, ShchurGat, ShchurGcn
from torch_geometric.data import Data
from torch_geometric.datasets import Amazon, Planetoid
from torch_geometric.transforms import LargestConnectedComponents, NormalizeFeatures
from torch_geometric.utils import add_self_loops, remove_self_loops, to_undirected

PLANETOID = {"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed"}
PARTS = ("train", "val", "test")


def read_graph(name, data_dir):
    if name in ("chameleon", "squirrel"):
        arrays = np.load(data_dir / f"Heterophilous/{name}_filtered/raw/{name}_filtered.npz")
        arrays = {key: torch.from_numpy(array) for key, array in arrays.items()}
        masks = {f"{part}_mask": arrays[f"{part}_masks"].T for part in PARTS}
        edges = to_undirected(arrays["edges"].T)
        return Data(arrays["node_features"], edges, y=arrays["node_labels"], **masks)
    reader, folder = (Planetoid, PLANETOID[name]) if name in PLANETOID else (Amazon, name.title())
    with tempfile.TemporaryDirectory() as root:  # PyG writes beside the raw files.
        Path(root, folder).mkdir()
        Path(root, folder, "raw").symlink_to(data_dir.absolute() / reader.__name__ / folder / "raw")
        return reader(root, folder)[0]


def with_loops(graph):
    return add_self_loops(remove_self_loops(graph.edge_index)[0], num_nodes=graph.num_nodes)[0]


def shuffled_classes(labels, generator):
    members = [(labels == label).nonzero()[:, 0] for label in labels.unique()]
    return [nodes[torch.randperm(len(nodes), generator=generator)] for nodes in members]


@dataclass
class Luo:
    convolution: str
    layers: int
    hidden: int
    dropout: float
    lr: float
    epochs: int = 500
    decay: float = 5e-4
    residual: bool = True
    batch_norm: bool = False
    network = LuoNetwork
    patience = math.inf

    def prepare(self, graph):
        graph.edge_index = with_loops(graph)
        return graph

    def split(self, graph, seed):
        if graph.train_mask.dim() == 2:
            return [graph[f"{part}_mask"][:, seed % 10].nonzero()[:, 0] for part in PARTS]
        generator = torch.Generator().manual_seed(123)
        classes = shuffled_classes(graph.y, generator)
        rest = torch.cat([nodes[20:] for nodes in classes])
        rest = rest[torch.randperm(len(rest), generator=generator)]
        return torch.cat([nodes[:20] for nodes in classes]), rest[:500], rest[500:1500]

    def optimizer(self, net):
        return torch.optim.Adam(net.parameters(), self.lr, weight_decay=self.decay)

    def criterion(self, net, scores):
        """What the kept epoch has the least of."""
        return -scores["val_acc"]


@dataclass
class Shchur:
    network: type
    dropout: float
    decay: float
    attention_dropout: float = 0
    epochs: int = 100_000
    patience = 50

    def prepare(self, graph):
        graph = LargestConnectedComponents()(graph)
        graph.edge_index = with_loops(graph)
        return graph

    def split(self, graph, seed):
        classes = shuffled_classes(graph.y, torch.Generator().manual_seed(seed))
        parts = slice(20), slice(20, 50), slice(50, None)
        return [torch.cat([nodes[part] for nodes in classes]) for part in parts]

    def optimizer(self, net):
        decayed = net.decayed()
        others = [each for each in net.parameters() if each not in set(decayed)]
        groups = [{"params": decayed, "weight_decay": self.decay}, {"params": others}]
        return torch.optim.Adam(groups, 0.01)

    def criterion(self, net, scores):
        squares = sum(weight.square().sum().item() for weight in net.decayed())
        return scores["val_loss"] + self.decay * squares / 2


@dataclass
class Chen:
    layers: int
    hidden: int
    theta: float
    dropout: float
    decay: float
    epochs: int = 1500
    network = ChenGcnii
    alpha = 0.1
    patience = 100

    @property
    def input_dropout(self):
        return self.dropout

    def prepare(self, graph):
        return NormalizeFeatures()(graph)

    def split(self, graph, seed):
        return [graph[f"{part}_mask"].nonzero()[:, 0] for part in PARTS]

    def optimizer(self, net):
        linears = [*net.first.parameters(), *net.head.parameters()]
        groups = [
            {"params": net.convs.parameters(), "weight_decay": self.decay},
            {"params": linears, "weight_decay": 5e-4},
        ]
        return torch.optim.Adam(groups, 0.01)

    def criterion(self, net, scores):
        return scores["val_loss"]


RECIPES = {
    ("luo2024/gat", "cora"): Luo("gat", 3, 512, dropout=0.2, lr=0.001),
    ("luo2024/gat", "squirrel"): Luo("gat", 7, 512, dropout=0.5, lr=0.005, batch_norm=True),
    ("luo2024/gat", "chameleon"): Luo(
        "gat", 2, 256, dropout=0.7, lr=0.01, epochs=200, decay=0.001, batch_norm=True
    ),
    ("luo2024/sage", "cora"): Luo("sage", 3, 256, dropout=0.7, lr=0.001, residual=False),
    ("luo2024/sage", "pubmed"): Luo("sage", 4, 512, dropout=0.7, lr=0.005, residual=False),
    ("shchur2018/gcn", "photo"): Shchur(ShchurGcn, dropout=0.8, decay=0.001),
    ("shchur2018/gat", "computers"): Shchur(
        ShchurGat, dropout=0.6, decay=0.01, attention_dropout=0.3
    ),
    ("chen2020/gcnii", "citeseer"): Chen(32, 256, theta=0.6, dropout=0.7, decay=0.01),
    ("chen2020/gcnii", "pubmed"): Chen(16, 256, theta=0.4, dropout=0.5, decay=5e-4),
}


def train(recipe, net, graph, split):
    """Yield each epoch's scores."""
    optimizer = recipe.optimizer(net)
    x, edges, y = graph.x, graph.edge_index, graph.y
    if x.count_nonzero() < 0.05 * x.numel():  # Only for speed.
        x = x.to_sparse_csr()
    training, validation, test = split
    for _ in range(recipe.epochs):
        optimizer.zero_grad()
        loss = F.cross_entropy(net.train()(x, edges)[training], y[training])
        loss.backward()
        optimizer.step()
        with torch.no_grad():
            logits = net.eval()(x, edges)
        is_right = (logits.argmax(dim=1) == y).float()
        yield {
            "train_loss": loss.item(),
            "val_loss": F.cross_entropy(logits[validation], y[validation]).item(),
            "val_acc": is_right[validation].mean().item(),
            "test_acc": is_right[test].mean().item(),
        }


def kept_scores(recipe, graph, seed):
    torch.manual_seed(seed)
    net = recipe.network(recipe, graph.num_features, int(graph.y.max()) + 1)
    least, kept, waited = math.inf, None, 0
    for scores in train(recipe, net, graph, recipe.split(graph, seed)):
        waited += 1
        criterion = recipe.criterion(net, scores)
        if criterion < least:
            least, kept, waited = criterion, scores, 0
        if waited >= recipe.patience:
            break
    return kept


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("dataset")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    recipe = RECIPES.get((arguments.recipe, arguments.dataset))
    if recipe is None:
        parser.error(f"Choose one of: {', '.join(map(' '.join, RECIPES))}.")
    graph = recipe.prepare(read_graph(arguments.dataset, arguments.data))
    runs = []
    for seed in range(arguments.runs):
        runs.append(kept_scores(recipe, graph, seed))
        print(f"Seed {seed}: {runs[-1]}", flush=True)
    for name in ("val_acc", "test_acc"):
        percents = [100 * run[name] for run in runs]
        print(f"{name}: {np.mean(percents):.1f} ± {np.std(percents, ddof=1):.1f}")


if __name__ == "__main__":
    main()
