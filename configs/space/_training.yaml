# What every network's space has, in Hydra's sweep grammar. A plain value holds for all trials.
optimizer.lr: tag(log, interval(1e-3, 3e-2))
optimizer.weight_decay: tag(log, interval(1e-6, 1e-2))
trainer.epochs: 500  # The presets differ in this, which would favour some models.
