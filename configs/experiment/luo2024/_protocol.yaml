# @package _global_
# Departures: CiteSeer's unlabelled nodes, which the paper counts as class 0, are drawn and then
# left out of the split. On Questions the loss is cross-entropy, as on the other graphs, where the
# authors give each of the two logits a binary cross-entropy.
defaults:
  - override /dataset: cora
  - override /split: luo2024
  - override /stopping: none
recipe:  # What the three models share. Each adds its own settings to these.
  cora: {epochs: 500, metric: acc, normalize: none, pre_linear: false}
  citeseer: {epochs: 500, metric: acc, normalize: none, pre_linear: false}
  pubmed: {epochs: 500, metric: acc, normalize: none, pre_linear: false}
  computers: {epochs: 1000, metric: acc, normalize: row, pre_linear: false}
  photo: {epochs: 1000, metric: acc, normalize: row, pre_linear: false}
  coauthor_cs: {epochs: 1500, metric: acc, normalize: row, pre_linear: false}
  coauthor_physics: {epochs: 1500, metric: acc, normalize: row, pre_linear: false}
  wikics: {epochs: 1000, metric: acc, normalize: none, pre_linear: false}
  squirrel: {epochs: 500, metric: acc, normalize: none, pre_linear: false}
  chameleon: {epochs: 200, metric: acc, normalize: none, pre_linear: false}
  minesweeper: {epochs: 2000, metric: auc, normalize: none, pre_linear: false}
  amazon_ratings: {epochs: 2500, metric: acc, normalize: none, pre_linear: false}
  roman_empire: {epochs: 2500, metric: acc, normalize: none, pre_linear: true}
  questions: {epochs: 1500, metric: auc, normalize: none, pre_linear: true}
dataset:
  normalize: ${recipe.${dataset.name}.normalize}
model:
  layers: ${recipe.${dataset.name}.layers}
  hidden: ${recipe.${dataset.name}.hidden}
  dropout: ${recipe.${dataset.name}.dropout}
  residual: ${recipe.${dataset.name}.residual}
  norm: ${recipe.${dataset.name}.norm}
  pre_linear: ${recipe.${dataset.name}.pre_linear}
  activation: relu
  self_loops: true
  head: true
  torch_linears: true
optimizer:
  lr: ${recipe.${dataset.name}.lr}
  weight_decay: ${recipe.${dataset.name}.decay}
stopping:
  monitor: val_${recipe.${dataset.name}.metric}
trainer:
  epochs: ${recipe.${dataset.name}.epochs}
