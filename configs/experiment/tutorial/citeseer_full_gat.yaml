# @package _global_
# GAT as in B. Agone, "AI-Enhanced Graph Analytics in Data Science", Towards AI.
defaults:
  - /experiment/tutorial/_citeseer_full
  - override /model: gat
model: {hidden: 512, heads: 8, output_heads: 1}
