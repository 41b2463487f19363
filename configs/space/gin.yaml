# What a search tries for gin.
defaults: [_network]
model.train_eps: choice(false, true)
