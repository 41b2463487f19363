"""Time PyG or DGL on the model, graph and optimiser of a gnnrun config.

Usage: peer.py LIBRARY CONFIG.json GRAPH.npz [--epochs N] [--runs N] [--threads N ...] [--device D]

It imports nothing of gnnrun, so it runs in a peer's own environment. An epoch is a training pass
and a validation pass; under sampling, the training pass alone. The last line printed is JSON.
It refuses a config that it cannot build as written.

  pyg-plain  as tutorials write it: dense features, edge_index, default Adam
  pyg-tuned  sparse features and CSR adjacency wherever the layer takes them, cached normalisation
             and self-loops, fused Adam, huge pages, and trimmed layers under sampling (pyg-lib)
  dgl        GCN and sampled GraphSAGE, with huge pages
"""

import argparse
import json
import os
import sys
import time
import warnings
from pathlib import Path
from types import SimpleNamespace

if "pyg-plain" not in sys.argv:
    os.environ["THP_MEM_ALLOC_ENABLE"] = "1"  # Read when torch loads.

import numpy as np
import torch
import torch.nn.functional as F
from peer_support import unsupported
from torch import nn

TAKES_SPARSE_FEATURES = ("gcn", "gat", "gatv2", "mlp", "appnp", "gcnii")
TAKES_CSR_ADJACENCY = ("gcn", "sage", "gin", "sgc", "appnp", "gcnii", "label_prop")
NORMS = {"none": nn.Identity, "batch": nn.BatchNorm1d, "layer": nn.LayerNorm}


def read_graph(path, model, library, device):
    arrays = {name: torch.from_numpy(array).to(device) for name, array in np.load(path).items()}
    x, y, edges = (
        arrays["node_features"],
        arrays["node_labels"],
        arrays["edges"].T.long().contiguous(),
    )
    if model.name == "sage" and model.self_loops:
        loops = torch.arange(len(y), device=device).expand(2, -1)
        edges = torch.cat([edges, loops], dim=1)
    train, val = (arrays[f"{name}_masks"].nonzero()[:, 0] for name in ("train", "val"))
    graph = SimpleNamespace(x=x, y=y, edges=edges, adjacency=edges, train=train, val=val)
    graph.classes = int(y.max()) + 1
    if library == "dgl":
        import dgl

        graph.adjacency = dgl.graph(tuple(edges), num_nodes=len(y))
        if model.name == "gcn":
            graph.adjacency = dgl.add_self_loop(graph.adjacency).int()
    elif library == "pyg-tuned":
        from torch_geometric.utils import add_self_loops, to_torch_csr_tensor

        is_bag_of_words = x.shape[1] > 100 and x.count_nonzero() < 0.15 * x.numel()
        if model.name in TAKES_SPARSE_FEATURES and is_bag_of_words:
            graph.x = x.to_sparse_csr()
        if model.name in TAKES_CSR_ADJACENCY:
            graph.adjacency = to_torch_csr_tensor(edges, size=(len(y), len(y)))
        elif model.name in ("gat", "gatv2"):
            graph.adjacency = add_self_loops(edges, num_nodes=len(y))[0]
    return graph


def convolution(model, library, inputs, outputs, last):
    if library == "dgl":
        from dgl.nn import GraphConv, SAGEConv

        if model.name == "gcn":
            return GraphConv(inputs, outputs, bias=model.bias)
        return SAGEConv(inputs, outputs, "mean", bias=model.bias)
    import torch_geometric.nn as pyg

    tuned = library == "pyg-tuned"
    if model.name == "gcn":
        return pyg.GCNConv(inputs, outputs, cached=tuned, bias=model.bias)
    if model.name == "sage":
        return pyg.SAGEConv(inputs, outputs, bias=model.bias)
    if model.name == "gin":
        perceptron = nn.Sequential(
            nn.Linear(inputs, model.hidden, model.bias),
            {"relu": nn.ReLU, "elu": nn.ELU}[model.activation](),
            nn.Linear(model.hidden, outputs, model.bias),
        )
        return pyg.GINConv(perceptron, train_eps=model.train_eps)
    if model.name == "cheb":
        return pyg.ChebConv(inputs, outputs, model.degree + 1, bias=model.bias)
    if model.name == "sgc":
        return pyg.SGConv(inputs, outputs, model.steps, cached=tuned, bias=model.bias)
    if model.name in ("mlp", "appnp"):
        return nn.Linear(inputs, outputs, model.bias)
    heads = model.output_heads if last and model.name != "unimp" else model.heads
    shape = inputs, outputs if last else outputs // heads, heads, not last
    options = {"dropout": model.attention_dropout, "bias": model.bias}
    if model.name == "gat":
        return pyg.GATConv(*shape, add_self_loops=not tuned, **options)
    if model.name == "gatv2":
        options["share_weights"] = model.share_weights
        return pyg.GATv2Conv(*shape, add_self_loops=not tuned, **options)
    return pyg.TransformerConv(*shape, beta=True, **options)


def drop_features(x, rate, training):
    if not training or rate == 0:
        return x
    if not x.is_sparse_csr:
        return F.dropout(x, rate)
    kept = F.dropout(x.values(), rate)
    return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), kept, x.shape)


class Stack(nn.Module):
    def __init__(self, model, library, graph):
        super().__init__()
        self.model = model
        self.is_dgl = library == "dgl"
        hidden_layers = model.layers if model.head else model.layers - 1
        widths = [graph.x.shape[1], *[model.hidden] * hidden_layers, graph.classes]
        self.convs = nn.ModuleList(
            convolution(model, library, widths[i], widths[i + 1], last=i == hidden_layers)
            for i in range(model.layers)
        )
        self.norms = nn.ModuleList(NORMS[model.norm](model.hidden) for _ in range(hidden_layers))
        self.skips = nn.ModuleList()
        bias = model.bias or model.torch_linears
        for width in widths[:hidden_layers] if model.residual else ():
            projects = model.residual == "linear" or width != model.hidden
            skip = nn.Linear(width, model.hidden, bias) if projects else nn.Identity()
            self.skips.append(skip)
        self.head = nn.Linear(model.hidden, graph.classes, bias) if model.head else None
        if model.name == "unimp":
            self.labels = nn.Embedding(graph.classes, widths[0])
        if model.name == "appnp":
            from torch_geometric.nn import APPNP

            self.spread = APPNP(model.steps, model.alpha, cached=True)

    def forward(self, x, adjacency):
        """`adjacency` is one for all layers, or a list of DGL's blocks."""
        model = self.model
        x = drop_features(x, model.input_dropout, self.training)
        for index, conv in enumerate(self.convs):
            own = adjacency[index] if isinstance(adjacency, list) else adjacency
            if isinstance(conv, nn.Linear):
                out = conv(x)
            else:
                out = conv(own, x) if self.is_dgl else conv(x, own)
            if index < len(self.skips):  # A block's targets are the first of its sources.
                out = out + self.skips[index](x if len(x) == len(out) else x[: len(out)])
            if index < len(self.norms):
                out = getattr(F, model.activation)(self.norms[index](out))
                out = F.dropout(out, model.dropout, self.training)
            x = out
        if self.head is not None:
            return self.head(x)
        return self.spread(x, adjacency) if model.name == "appnp" else x


class Gcnii(nn.Module):
    def __init__(self, model, features, classes):
        from torch_geometric.nn import GCN2Conv

        super().__init__()
        self.model = model
        self.first = nn.Linear(features, model.hidden)
        self.convs = nn.ModuleList(
            GCN2Conv(model.hidden, model.alpha, model.theta, depth + 1, cached=True)
            for depth in range(model.layers)
        )
        self.head = nn.Linear(model.hidden, classes)

    def forward(self, x, adjacency):
        x = initial = self.first(drop_features(x, self.model.input_dropout, self.training)).relu()
        for conv in self.convs:
            x = conv(F.dropout(x, self.model.dropout, self.training), initial, adjacency).relu()
        return self.head(F.dropout(x, self.model.dropout, self.training))


def adam(net, config, library):
    decay = config["optimizer"]["weight_decay"]
    fused = {"fused": True} if library == "pyg-tuned" else {}
    decay = decay[0] if isinstance(decay, list) else decay  # One group is the faster for a peer.
    return torch.optim.Adam(
        net.parameters(), config["optimizer"]["lr"], weight_decay=decay, **fused
    )


def full_batch_epoch(config, model, library, graph):
    if model.name == "gcnii":
        net = Gcnii(model, graph.x.shape[1], graph.classes)
    else:
        net = Stack(model, library, graph)
    net.to(graph.y.device)
    optimizer = adam(net, config, library)

    def loss(nodes):
        x = graph.x
        if model.name == "unimp":
            show = torch.rand(len(graph.train), device=x.device) < (
                model.label_rate if net.training else 1
            )
            shown, nodes = graph.train[show], graph.train[~show] if net.training else nodes
            x = x.index_add(0, shown, net.labels(graph.y[shown]))
        return F.cross_entropy(net(x, graph.adjacency)[nodes], graph.y[nodes])

    def epoch():
        net.train()
        optimizer.zero_grad()
        loss(graph.train).backward()
        optimizer.step()
        net.eval()
        with torch.no_grad():
            loss(graph.val).item()

    return epoch


def sampled_epoch(config, model, library, graph):
    fanouts = config["sampler"]["fanouts"]
    fanouts = fanouts if isinstance(fanouts, list) else [fanouts] * model.layers
    size = config["sampler"]["batch_size"]
    device = graph.y.device
    if library == "dgl":
        from dgl.dataloading import DataLoader, NeighborSampler

        net = Stack(model, library, graph).to(device)
        sampler = NeighborSampler(fanouts[::-1])
        loader = DataLoader(graph.adjacency, graph.train, sampler, batch_size=size, shuffle=True)

        def loss(batch):
            inputs, targets, blocks = batch
            return F.cross_entropy(net(graph.x[inputs], list(blocks)), graph.y[targets])
    else:
        from torch_geometric.data import Data
        from torch_geometric.loader import NeighborLoader
        from torch_geometric.nn import GraphSAGE

        data = Data(x=graph.x, y=graph.y, edge_index=graph.edges.cpu())
        loader = NeighborLoader(data, fanouts, graph.train.cpu(), batch_size=size, shuffle=True)
        shape = graph.x.shape[1], model.hidden, model.layers, graph.classes
        norm = None if model.norm == "none" else NORMS[model.norm](model.hidden)
        net = GraphSAGE(*shape, dropout=model.dropout, act=model.activation, norm=norm).to(device)

        def loss(batch):
            out = net(
                batch.x,
                batch.edge_index.to(device),
                num_sampled_nodes_per_hop=batch.num_sampled_nodes,
                num_sampled_edges_per_hop=batch.num_sampled_edges,
            )
            return F.cross_entropy(out[: batch.batch_size], batch.y[: batch.batch_size])

    optimizer = adam(net, config, library)

    def epoch():
        for batch in loader:
            optimizer.zero_grad()
            (last := loss(batch)).backward()
            optimizer.step()
        last.item()

    return epoch


def label_propagation(config, model, library, graph):
    from torch_geometric.nn import LabelPropagation

    propagate = LabelPropagation(model.steps, model.alpha)
    return lambda: propagate(graph.y, graph.adjacency, graph.train).sum().item()


def seconds_per_epoch(epoch, threads, epochs):
    torch.set_num_threads(threads)
    epoch()  # Fills the caches.
    start, done = time.perf_counter(), 0
    while done < epochs if epochs else time.perf_counter() - start < 2:
        epoch()
        done += 1
    return (time.perf_counter() - start) / done


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("library", choices=["pyg-plain", "pyg-tuned", "dgl"])
    parser.add_argument("config", type=Path)
    parser.add_argument("graph", type=Path)
    parser.add_argument(
        "--epochs", type=int, help="timed, after a first one (default: 2 s of them)"
    )
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--threads", type=int, nargs="+", default=[torch.get_num_threads()])
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    config = json.loads(arguments.config.read_text())
    if refused := unsupported(config, arguments.library):
        sys.exit(f"{arguments.library} cannot be built with {', '.join(refused)}.")
    model = SimpleNamespace(**config["model"])
    graph = read_graph(arguments.graph, model, arguments.library, arguments.device)
    build = full_batch_epoch if config["sampler"]["name"] == "full" else sampled_epoch
    build = label_propagation if model.name == "label_prop" else build
    seconds, threads = min(
        (
            seconds_per_epoch(
                build(config, model, arguments.library, graph), threads, arguments.epochs
            ),
            threads,
        )
        for threads in arguments.threads * arguments.runs
    )
    print(json.dumps({"epoch_seconds": seconds, "threads": threads}))


if __name__ == "__main__":
    main()
