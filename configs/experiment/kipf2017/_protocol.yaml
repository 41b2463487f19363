# @package _global_
# Shared by every row of Tables 2 and 3. The authors' loader keeps the self-loops in CiteSeer's and
# PubMed's files, which PyG drops.
defaults:
  - override /dataset: cora
  - override /stopping: kipf2017
dataset: {normalize: row, drop_self_loops: false}
model: {layers: 2, hidden: 16, dropout: 0.5, input_dropout: "${.dropout}", bias: false, init: glorot}
optimizer: {lr: 0.01, weight_decay: [5e-4, 0]}
trainer: {epochs: 200}
