# @package _global_
# With -m: one process per job, through joblib. Needs the joblib extra.
defaults:
  - override /hydra/launcher: joblib
workers: 1
