# @package _global_
# GAT. Shchur et al. 2018, Tables 1 and 4.
defaults:
  - /experiment/shchur2018/_protocol
  - override /model: gat
model: {original: true, dropout: 0.6, attention_dropout: 0.3}
optimizer: {lr: 0.01, weight_decay: 0.01}
