# @package _global_
# Tuned GAT. Luo et al. 2024, with the settings of LUOyk1999/tunedGNN.
defaults:
  - /experiment/luo2024/_protocol
  - override /model: gat
recipe:
  cora: {layers: 3, hidden: 512, dropout: 0.2, lr: 0.001, decay: 5e-4, residual: linear, norm: none}
  citeseer: {layers: 3, hidden: 256, dropout: 0.5, lr: 0.001, decay: 0.01, residual: linear, norm: none}
  pubmed: {layers: 2, hidden: 512, dropout: 0.5, lr: 0.01, decay: 5e-4, residual: false, norm: none}
  computers: {layers: 2, hidden: 64, dropout: 0.5, lr: 0.001, decay: 5e-5, residual: false, norm: layer}
  photo: {layers: 3, hidden: 64, dropout: 0.5, lr: 0.001, decay: 5e-5, residual: linear, norm: layer}
  coauthor_cs: {layers: 1, hidden: 256, dropout: 0.3, lr: 0.001, decay: 5e-4, residual: linear, norm: layer}
  coauthor_physics: {layers: 2, hidden: 256, dropout: 0.7, lr: 0.001, decay: 5e-4, residual: linear, norm: batch}
  wikics: {layers: 2, hidden: 512, dropout: 0.7, lr: 0.001, decay: 0, residual: linear, norm: layer}
  squirrel: {layers: 7, hidden: 512, dropout: 0.5, lr: 0.005, decay: 5e-4, residual: linear, norm: batch}
  chameleon: {layers: 2, hidden: 256, dropout: 0.7, lr: 0.01, decay: 0.001, residual: linear, norm: batch}
  minesweeper: {layers: 15, hidden: 64, dropout: 0.2, lr: 0.01, decay: 0, residual: linear, norm: batch}
  amazon_ratings: {layers: 4, hidden: 512, dropout: 0.5, lr: 0.001, decay: 0, residual: linear, norm: batch}
  roman_empire: {layers: 10, hidden: 512, dropout: 0.3, lr: 0.001, decay: 0, residual: linear, norm: batch}
  questions: {layers: 3, hidden: 512, dropout: 0.2, lr: 3e-5, decay: 0, residual: linear, norm: layer}
model: {heads: 1, bias: false}
