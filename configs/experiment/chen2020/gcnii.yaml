# @package _global_
# GCNII. Chen et al. 2020 (arXiv:2007.02133), Table 2, with the settings of chennnM/GCNII.
defaults:
  - override /dataset: cora
  - override /model: gcnii
recipe:
  cora: {layers: 64, hidden: 64, theta: 0.5, dropout: 0.6, decay: 0.01}
  citeseer: {layers: 32, hidden: 256, theta: 0.6, dropout: 0.7, decay: 0.01}
  pubmed: {layers: 16, hidden: 256, theta: 0.4, dropout: 0.5, decay: 5e-4}
dataset: {normalize: row}
model:
  layers: ${recipe.${dataset.name}.layers}
  hidden: ${recipe.${dataset.name}.hidden}
  theta: ${recipe.${dataset.name}.theta}
  dropout: ${recipe.${dataset.name}.dropout}
  input_dropout: ${.dropout}
optimizer:
  lr: 0.01
  weight_decay: [5e-4, "${recipe.${dataset.name}.decay}", 5e-4]
stopping: {monitor: val_loss, patience: 100}
trainer: {epochs: 1500}
