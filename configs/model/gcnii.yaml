# GCNII: a deep GCN with an initial residual and identity mapping (Chen et al. 2020).
name: gcnii
layers: 8  # Graph layers, between a linear input layer and a linear head.
hidden: 64
dropout: 0.5  # After each layer.
input_dropout: 0.0
alpha: 0.1  # Share of the initial representation in every layer.
theta: 0.5  # The paper's λ: layer l mixes in its weights by ln(theta/l + 1).
