# @package _global_
# With -m: let Optuna find the settings with the best mean validation score.
# The space is the model's own, unless the command line sweeps over settings itself.
defaults:
  - override /hydra/sweeper: trials
