# @package _global_
# Luo et al. 2024, who report 96.10 ± 0.46 with dataset.normalize=row split=luo2024.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:6}", hidden: 256, dropout: 0.5, norm: layer, residual: linear}
optimizer: {lr: 0.001, weight_decay: 5e-5}
trainer: {epochs: 1000}
