# @package _global_
# Luo et al. 2024, who report 96.21 ± 0.14 with dataset.normalize=row split=luo2024.
defaults: [/preset/gat/_luo2024, _self_]
model: {layers: "${sampled_hops:1}", hidden: 256, dropout: 0.3, norm: layer, residual: linear}
optimizer: {lr: 0.001, weight_decay: 5e-4}
trainer: {epochs: 1500}
