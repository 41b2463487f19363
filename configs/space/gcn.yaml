# What a search tries for gcn.
defaults: [_network]
