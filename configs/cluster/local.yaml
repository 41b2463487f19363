# @package _global_
# With -m: submitit on this machine, to try a Slurm sweep. Starts every job at once.
defaults:
  - override /hydra/launcher: submitit_local
workers: 1
hydra:
  launcher:
    timeout_min: 240
