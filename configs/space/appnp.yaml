# What a search tries for appnp. Its depth in the graph is its steps.
defaults: [_network]
model.layers: range(2, 4)
model.head: null
model.steps: tag(log, int(interval(2, 20)))
model.alpha: interval(0.05, 0.5)
