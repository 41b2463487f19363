# What a search tries for gat.
defaults: [_network]
model.heads: choice(1, 4, 8)
