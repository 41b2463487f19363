# @package _global_
# A Keras-style GCN tutorial on the original Cora files, after Kipf & Welling 2017.
# Departure: the tutorial averages its loss over all nodes, which makes its decay about 0.019.
# This recipe has the 5e-4 of the paper that it follows.
defaults:
  - override /dataset: linqs
  - override /model: gcn
  - override /split: per_class
model: {layers: 2, hidden: 16, bias: false, dropout: 0.5, input_dropout: "${.dropout}"}
optimizer: {lr: 0.01, weight_decay: [5e-4, 0]}
stopping: {monitor: val_loss, patience: 10}
trainer: {epochs: 200}
