# @package _global_
# First-order term only, SXΘ. Kipf & Welling 2017, Table 3.
defaults: [/experiment/kipf2017/gcn, _self_]
model: {self_loops: false}
