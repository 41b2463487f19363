# @package _global_
# GCN as in B. Agone, "AI-Enhanced Graph Analytics in Data Science", Towards AI.
defaults:
  - /experiment/tutorial/_citeseer_full
  - override /model: gcn
