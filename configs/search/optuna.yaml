# @package _global_
# With -m: let Optuna maximise the mean validation score, or minus an error. Needs the optuna extra.
# The space is the model's file in space/, unless the command line sweeps over settings itself.
defaults:
  - override /hydra/sweeper: optuna
hydra:
  sweeper:
    direction: maximize
    n_trials: 30
    n_jobs: 2  # Trials drawn at a time.
    max_failure_rate: 1.0  # A diverged trial does not end the study.
    sampler:
      seed: 0  # Resuming relies on drawing the same trials again.
