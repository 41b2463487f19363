# @package _global_
# The optimiser of Shi et al. 2020.
optimizer: {lr: 0.001}
