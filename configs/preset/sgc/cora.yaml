# @package _global_
# Wu et al. 2019.
optimizer: {lr: 0.2, weight_decay: 1.3026974e-5}
trainer: {epochs: 100}
