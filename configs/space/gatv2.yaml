# What a search tries for gatv2.
defaults: [_network]
model.heads: choice(1, 4, 8)
