# @package _global_
# MLP. Hu et al. 2020 (arXiv:2005.00687), with the settings of OGB's arxiv example.
defaults:
  - /experiment/ogb-arxiv/_protocol
  - override /model: mlp
model: {layers: 3, hidden: 256, norm: batch, dropout: 0.5}
