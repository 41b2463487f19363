# What a search tries for gcnii, whose layers have residuals of their own.
defaults: [_training]
model.layers: tag(log, int(interval(2, 32)))
model.hidden: choice(32, 64, 128, 256)
model.dropout: interval(0.1, 0.8)
model.alpha: interval(0.05, 0.5)
model.theta: interval(0.25, 1.5)
