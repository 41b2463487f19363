# @package hydra.sweeper
# The settings of search=optuna. gnnrun draws the trials itself, so this names no plugin.
n_trials: 30
n_jobs: 2  # Trials drawn at a time.
params: null  # A space, for a config file that gives one.
sampler:
  seed: 0
