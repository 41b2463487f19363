# What every network's space has, in Hydra's sweep grammar. A plain value holds for all trials.
optimizer.lr: tag(log, interval(1e-3, 3e-2))
optimizer.weight_decay: tag(log, interval(1e-6, 1e-2))
# The presets differ in these two, which would favour some models.
trainer.epochs: 500
stopping.patience: 100
