"""The networks of `plain_recipes.py`, in PyG's and torch's layers."""

import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
from peer import Gcnii, drop_features
from torch import nn
from torch_geometric.utils import scatter, softmax


class LuoNetwork(nn.Module):
    def __init__(self, recipe, features, classes):
        super().__init__()
        self.dropout = recipe.dropout
        self.layers = nn.ModuleList()
        width = recipe.hidden
        for inputs in [features] + [width] * (recipe.layers - 1):
            if recipe.convolution == "gat":
                layer = {"conv": pyg.GATConv(inputs, width, add_self_loops=False, bias=False)}
            else:
                layer = {"conv": pyg.SAGEConv(inputs, width)}
            if recipe.residual:
                layer["skip"] = nn.Linear(inputs, width)
            layer["norm"] = nn.BatchNorm1d(width) if recipe.batch_norm else nn.Identity()
            self.layers.append(nn.ModuleDict(layer))
        self.head = nn.Linear(width, classes)

    def forward(self, x, edges):
        for layer in self.layers:
            needs_dense = isinstance(layer.conv, pyg.SAGEConv)
            out = layer.conv(x.to_dense() if needs_dense else x, edges)
            if "skip" in layer:
                out = out + layer.skip(x)
            x = F.dropout(layer.norm(out).relu(), self.dropout, self.training)
        return self.head(x)


class ShchurGcn(nn.Module):
    def __init__(self, recipe, features, classes):
        super().__init__()
        self.dropout = recipe.dropout
        self.first = pyg.GCNConv(features, 64, cached=True)
        self.second = pyg.GCNConv(64, classes, cached=True)

    def forward(self, x, edges):
        x = self.first(drop_features(x, self.dropout, self.training), edges).relu()
        return self.second(F.dropout(x, self.dropout, self.training), edges)

    def decayed(self):
        return [self.first.lin.weight]


class AttentionHead(nn.Module):
    """Veličković's own head. GATConv lacks its scorers' biases and two of its three dropouts."""

    def __init__(self, recipe, inputs, outputs):
        super().__init__()
        self.recipe = recipe
        glorot = {"weight_initializer": "glorot", "bias_initializer": "zeros"}
        self.project = pyg.Linear(inputs, outputs, bias=False, **glorot)
        self.as_source = pyg.Linear(outputs, 1, **glorot)
        self.as_target = pyg.Linear(outputs, 1, **glorot)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x, edges):
        sources, targets = edges
        values = self.project(drop_features(x, self.recipe.dropout, self.training))
        scores = self.as_source(values)[sources] + self.as_target(values)[targets]
        weights = softmax(F.leaky_relu(scores, 0.2), targets)
        weights = F.dropout(weights, self.recipe.attention_dropout, self.training)
        values = F.dropout(values, self.recipe.dropout, self.training)
        return scatter(weights * values[sources], targets) + self.bias


class ShchurGat(nn.Module):
    def __init__(self, recipe, features, classes):
        super().__init__()
        self.heads = nn.ModuleList(AttentionHead(recipe, features, 8) for _ in range(8))
        self.output = AttentionHead(recipe, 64, classes)

    def forward(self, x, edges):
        joined = torch.cat([head(x, edges) for head in self.heads], dim=1)
        return self.output(F.elu(joined), edges)

    def decayed(self):
        return [each for name, each in self.named_parameters() if name.endswith("weight")]


class ChenGcnii(Gcnii):
    """With the authors' initial range. PyG's is √3 times as wide."""

    def __init__(self, recipe, features, classes):
        super().__init__(recipe, features, classes)
        bound = recipe.hidden**-0.5
        for conv in self.convs:
            nn.init.uniform_(conv.weight1, -bound, bound)
