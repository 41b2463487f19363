# Depth, norms and residuals are what a fair baseline needs (Luo et al. 2024).
defaults: [_training]
model.layers: tag(log, int(interval(2, 10)))
model.hidden: choice(32, 64, 128, 256)
model.dropout: interval(0.1, 0.8)
model.norm: choice(none, batch, layer)
model.residual: choice(false, linear)
model.head: choice(false, true)
