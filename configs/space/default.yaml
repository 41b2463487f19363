# What a search tries for a class of PyG's or your own: those of the last three that it takes.
defaults: [_training]
model.layers: tag(log, int(interval(2, 10)))
model.hidden: choice(32, 64, 128, 256)
model.dropout: interval(0.1, 0.8)
