# @package _global_
# With -m: one Slurm job per job, through submitit. Needs the slurm extra.
defaults:
  - override /hydra/launcher: submitit_slurm
hydra:
  launcher:
    timeout_min: 240
    cpus_per_task: 4
    mem_gb: 16
