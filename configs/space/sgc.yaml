# What search=optuna tries for sgc.
optimizer.lr: tag(log, interval(1e-2, 0.5))
optimizer.weight_decay: tag(log, interval(1e-6, 1e-2))
model.steps: range(1, 5)
