# What a search tries for label_prop.
model.alpha: interval(0.5, 0.99)
model.normalize: choice(symmetric, row, column)
