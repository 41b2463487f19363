# @package _global_
# Single parameter, (I + S)XΘ. Kipf & Welling 2017, Table 3.
defaults: [/experiment/kipf2017/gcn, _self_]
model: {self_loops: after}
