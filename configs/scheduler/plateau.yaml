# Lower the learning rate when a validation score stalls.
name: plateau
monitor: val_loss
factor: 0.1
patience: 10  # Validations without a better score.
min_lr: 0.0
