# @package _global_
defaults:
  - override /dataset: ogbn-arxiv
  - override /stopping: none
optimizer: {lr: 0.01, weight_decay: 0}
stopping: {monitor: val_acc}
trainer: {epochs: 500}
