# @package _global_
# Tuned GraphSAGE. Luo et al. 2024, with the settings of LUOyk1999/tunedGNN.
defaults:
  - /experiment/luo2024/_protocol
  - override /model: sage
recipe:
  cora: {layers: 3, hidden: 256, dropout: 0.7, lr: 0.001, decay: 5e-4, residual: false}
  citeseer: {layers: 3, hidden: 512, dropout: 0.2, lr: 0.001, decay: 0.01, residual: false}
  pubmed: {layers: 4, hidden: 512, dropout: 0.7, lr: 0.005, decay: 5e-4, residual: false}
