# @package _global_
# Luo et al. 2024, who report 79.02 ± 0.60.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:10}", hidden: 512, dropout: 0.3, residual: linear, pre_linear: true}
optimizer: {lr: 3e-5, weight_decay: 0}
trainer: {epochs: 1500}
