# @package _global_
# Luo et al. 2024, who report 77.95 ± 0.51.
defaults: [/preset/gat/_luo2024, _self_]
model: {layers: "${sampled_hops:3}", hidden: 512, dropout: 0.2, norm: layer, residual: linear, pre_linear: true}
optimizer: {lr: 3e-5, weight_decay: 0}
trainer: {epochs: 1500}
