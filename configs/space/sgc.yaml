# What a search tries for sgc.
defaults: [_training]
optimizer.lr: tag(log, interval(1e-2, 0.5))
model.steps: tag(log, int(interval(1, 10)))
