# What a search tries for gin.
defaults: [_network]
