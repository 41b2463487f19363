# @package _global_
# Luo et al. 2024, who report 97.46 ± 0.10 with dataset.normalize=row split=luo2024.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:2}", hidden: 64, dropout: 0.3, norm: layer, residual: linear}
optimizer: {lr: 0.001, weight_decay: 5e-4}
trainer: {epochs: 1500}
