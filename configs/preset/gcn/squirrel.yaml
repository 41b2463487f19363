# @package _global_
# Luo et al. 2024, who report 45.01 ± 1.63.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:4}", hidden: 256, dropout: 0.7, norm: batch, residual: linear}
optimizer: {lr: 0.01, weight_decay: 5e-4}
trainer: {epochs: 500}
