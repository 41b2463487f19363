# @package _global_
# A linear model, then Correct & Smooth. Huang et al. 2021, as on OGB's leaderboard.
defaults:
  - /experiment/ogb-arxiv/_protocol
  - override /model: mlp
  - override /postprocess: correct_smooth
dataset: {normalize: standardize}
model: {layers: 1}
trainer: {epochs: 999}
