# What search=optuna tries for gin.
optimizer.lr: tag(log, interval(1e-3, 5e-2))
optimizer.weight_decay: tag(log, interval(1e-6, 1e-2))
model.layers: range(2, 4)
model.hidden: choice(16, 64, 128, 256)
model.dropout: interval(0.0, 0.8)
model.norm: choice(none, batch, layer)
