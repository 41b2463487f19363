# @package _global_
# Tuned GCN. Luo et al. 2024 (arXiv:2406.08993), with the settings of LUOyk1999/tunedGNN.
defaults:
  - /experiment/luo2024/_protocol
  - override /model: gcn
recipe:
  cora: {layers: 3, hidden: 512, dropout: 0.7, lr: 0.001, decay: 5e-4, residual: false}
  citeseer: {layers: 2, hidden: 512, dropout: 0.5, lr: 0.001, decay: 0.01, residual: false}
  pubmed: {layers: 2, hidden: 256, dropout: 0.7, lr: 0.005, decay: 5e-4, residual: false}
