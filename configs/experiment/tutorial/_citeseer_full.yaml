# @package _global_
defaults:
  - override /dataset: citeseer_full
  - override /split: ratio
  - override /stopping: none
model: {layers: 2, hidden: 64, activation: relu, dropout: 0.0}
optimizer: {lr: 0.01, weight_decay: 0}
stopping: {keep: last}
trainer: {epochs: 200}
