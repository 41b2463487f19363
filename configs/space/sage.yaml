# What a search tries for sage.
defaults: [_network]
