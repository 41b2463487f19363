# @package _global_
# Luo et al. 2024, who report 77.21 ± 1.28.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:6}", hidden: 512, dropout: 0.2, norm: layer, pre_linear: true}
optimizer: {lr: 3e-5, weight_decay: 0}
trainer: {epochs: 1500}
