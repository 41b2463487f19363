# @package _global_
# Departure: CiteSeer's unlabelled nodes, which the paper counts as class 0, are drawn and then
# left out of the split.
defaults:
  - override /dataset: cora
  - override /split: luo2024
  - override /stopping: none
model:
  layers: ${recipe.${dataset.name}.layers}
  hidden: ${recipe.${dataset.name}.hidden}
  dropout: ${recipe.${dataset.name}.dropout}
  residual: ${recipe.${dataset.name}.residual}
  activation: relu
  self_loops: true
  head: true
optimizer:
  lr: ${recipe.${dataset.name}.lr}
  weight_decay: ${recipe.${dataset.name}.decay}
stopping: {monitor: val_acc}
trainer: {epochs: 500}
