# What search=optuna tries for gatv2.
optimizer.lr: tag(log, interval(1e-3, 5e-2))
optimizer.weight_decay: tag(log, interval(1e-6, 1e-2))
model.hidden: choice(32, 64, 128)
model.heads: choice(1, 4, 8)
model.dropout: interval(0.0, 0.8)
