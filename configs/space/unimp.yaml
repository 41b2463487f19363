# What a search tries for unimp.
defaults: [_network]
model.label_rate: interval(0.3, 0.8)
