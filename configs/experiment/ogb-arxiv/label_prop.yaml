# @package _global_
# Label propagation. Huang et al. 2021 (arXiv:2010.13993), as on OGB's leaderboard.
defaults:
  - override /dataset: ogbn-arxiv
  - override /model: label_prop
dataset: {require_features: false}
model: {steps: 50, alpha: 0.9, normalize: column}
