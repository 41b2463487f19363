layers: 2
hidden: 64  # Width of the hidden layers, over all heads.
dropout: auto  # After each hidden layer. auto is 0.5, or 0.2 for regression.
input_dropout: 0.0  # On the features.
activation: relu  # relu or elu.
bias: true
norm: none  # none, batch or layer.
residual: false  # true adds a hidden layer's input, projected if widths differ; linear always projects.
head: false  # Make every layer hidden and add a linear classifier.
pre_linear: false  # Start with a linear layer of width hidden, followed by dropout.
init: torch  # torch (uniform within ±1/√inputs) or glorot (with zero biases).
torch_linears: false  # Exempt pre_linear, residuals and the head from bias and init: they are nn.Linear.
