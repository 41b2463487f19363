# @package _global_
# GCN. Kipf & Welling 2017 (arXiv:1609.02907), Table 2, with the stopping rule of tkipf/gcn.
defaults:
  - /experiment/kipf2017/_protocol
  - override /model: gcn
model: {double_self_loops: true}
