# What search=optuna tries for a model with no file here, in Hydra's sweep grammar.
optimizer.lr: tag(log, interval(1e-3, 5e-2))
optimizer.weight_decay: tag(log, interval(1e-6, 1e-2))
