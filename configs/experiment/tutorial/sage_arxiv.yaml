# @package _global_
# A neighbour-sampling GraphSAGE tutorial on the directed ogbn-arxiv, after Hamilton et al. 2017.
# Departures: the tutorial never steps its scheduler or stops early, and it evaluates on one hop
# where this evaluates exactly.
defaults:
  - override /dataset: ogbn-arxiv
  - override /model: sage
  - override /sampler: neighbor
  - override /scheduler: plateau
dataset: {undirected: false}
model: {layers: 2, hidden: 256, norm: batch, dropout: 0.5}
sampler: {fanouts: [30, 30], batch_size: 1024}
optimizer: {lr: 0.03, weight_decay: 0}
scheduler: {monitor: val_acc, patience: 7}
stopping: {monitor: val_acc, patience: 20}
trainer: {epochs: 100}
