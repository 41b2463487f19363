# @package _global_
# UniMP at the authors' size. Shi et al. 2020 (arXiv:2009.03509), as on OGB's leaderboard.
# Departure: of epochs that tie on validation accuracy, the first is kept and not the latest.
defaults:
  - /experiment/ogb-arxiv/_protocol
  - override /model: unimp
model:
  original: true
  hidden: 256
  dropout: 0.3
  input_dropout: ${.dropout}
  attention_dropout: 0.0
  label_rate: 0.625
optimizer: {lr: 0.001, weight_decay: 5e-4}
trainer: {epochs: 2000}
