# What a search tries for trees.
model.learning_rate: tag(log, interval(0.02, 0.2))
model.leaves: choice(4, 8, 16, 31, 63, 127)
model.min_leaf: choice(3, 10, 20, 50)
model.feature_share: interval(0.1, 0.9)
