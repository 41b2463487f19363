# @package _global_
# Kipf's GCN with 64 hidden units. Veličković et al. 2018, Table 2.
defaults: [/experiment/kipf2017/gcn, _self_]
model: {hidden: 64}
