# @package _global_
# Multi-layer perceptron, XΘ. Kipf & Welling 2017, Table 3.
defaults:
  - /experiment/kipf2017/_protocol
  - override /model: mlp
