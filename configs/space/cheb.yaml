# What a search tries for cheb.
defaults: [_network]
model.degree: range(1, 3)
