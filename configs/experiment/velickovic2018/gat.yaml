# @package _global_
# GAT with the authors' three dropouts. Veličković et al. 2018 (arXiv:1710.10903), Table 2.
# The stopping rules for CiteSeer and PubMed are the first author's, from the PetarV-/GAT tracker.
defaults:
  - override /dataset: cora
  - override /model: gat
  - override /stopping: velickovic2018
recipe:
  cora: {output_heads: 1, lr: 0.005, decay: 5e-4, select: both}
  citeseer: {output_heads: 1, lr: 0.005, decay: 5e-4, select: val_acc}
  pubmed: {output_heads: 8, lr: 0.01, decay: 1e-3, select: val_loss}
dataset: {normalize: row}
model:
  original: true
  dropout: 0.6
  input_dropout: ${.dropout}
  attention_dropout: ${.dropout}
  output_heads: ${recipe.${dataset.name}.output_heads}
optimizer:
  lr: ${recipe.${dataset.name}.lr}
  weight_decay: ${recipe.${dataset.name}.decay}
stopping:
  select: ${recipe.${dataset.name}.select}
trainer: {epochs: 100_000}
