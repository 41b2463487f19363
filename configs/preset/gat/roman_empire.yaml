# @package _global_
# Luo et al. 2024, who report 90.63 ± 0.14.
defaults: [/preset/gat/_luo2024, _self_]
model: {layers: "${sampled_hops:10}", hidden: 512, dropout: 0.3, norm: batch, residual: linear, pre_linear: true}
optimizer: {lr: 0.001, weight_decay: 0}
trainer: {epochs: 2500}
