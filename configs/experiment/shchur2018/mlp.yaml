# @package _global_
# MLP. Shchur et al. 2018, Tables 1 and 4.
defaults:
  - /experiment/shchur2018/_protocol
  - override /model: mlp
model: {dropout: 0.8}
optimizer: {lr: 0.005, weight_decay: 0.01}
