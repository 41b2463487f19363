# @package _global_
# Tuned GAT. Luo et al. 2024, with the settings of LUOyk1999/tunedGNN.
defaults:
  - /experiment/luo2024/_protocol
  - override /model: gat
recipe:
  cora: {layers: 3, hidden: 512, dropout: 0.2, lr: 0.001, decay: 5e-4, residual: linear}
  citeseer: {layers: 3, hidden: 256, dropout: 0.5, lr: 0.001, decay: 0.01, residual: linear}
  pubmed: {layers: 2, hidden: 512, dropout: 0.5, lr: 0.01, decay: 5e-4, residual: false}
model: {heads: 1, bias: false}
