# What search=optuna tries for unimp.
optimizer.lr: tag(log, interval(1e-3, 5e-2))
optimizer.weight_decay: tag(log, interval(1e-6, 1e-2))
model.hidden: choice(32, 64, 128)
model.dropout: interval(0.0, 0.6)
model.label_rate: interval(0.3, 0.8)
