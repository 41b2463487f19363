# What a search tries for mlp.
defaults: [_network]
