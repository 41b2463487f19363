# @package _global_
# SGC. Wu et al. 2019 (arXiv:1902.07153), Table 2, with the tuned decays of Tiiiger/SGC.
defaults:
  - override /dataset: cora
  - override /model: sgc
  - override /stopping: none
recipe:
  cora: {decay: 1.3026974e-5, epochs: 100}
  citeseer: {decay: 2.3545587e-5, epochs: 150}
  pubmed: {decay: 7.4039296e-5, epochs: 100}
dataset: {normalize: row}
optimizer:
  lr: 0.2
  weight_decay: ${recipe.${dataset.name}.decay}
stopping: {keep: last}
trainer:
  epochs: ${recipe.${dataset.name}.epochs}
