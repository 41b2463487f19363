# @package _global_
# A UniMP tutorial on PubMed, after PyG's example and Shi et al. 2020. Tests with validation labels.
defaults:
  - override /dataset: pubmed
  - override /model: unimp
  - override /split: full
  - override /optimizer: adamw
  - override /stopping: none
model: {test_with_val_labels: true}
optimizer: {lr: 0.001, weight_decay: 5e-4}
stopping: {keep: last}
trainer: {epochs: 200, eval_every: 10}
