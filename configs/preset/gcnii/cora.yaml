# @package _global_
# Chen et al. 2020. The decays are for the input layer, the graph layers and the head.
model: {layers: 64, dropout: 0.6, input_dropout: "${.dropout}"}
optimizer: {weight_decay: [5e-4, 0.01, 5e-4]}
trainer: {epochs: 1500}
