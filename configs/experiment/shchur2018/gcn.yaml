# @package _global_
# GCN. Shchur et al. 2018 (arXiv:1811.05868), Tables 1 and 4.
# It has self-loops, as the paper's GCN does. The authors' released code adds them to a copy of the
# adjacency that it then does not use, and model.self_loops=false gives that.
defaults:
  - /experiment/shchur2018/_protocol
  - override /model: gcn
model: {dropout: 0.8}
optimizer: {lr: 0.01, weight_decay: [1e-3, 0]}
