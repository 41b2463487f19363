# @package _global_
# Luo et al. 2024, who report 93.99 ± 0.12 with dataset.normalize=row split=luo2024.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:3}", hidden: 512, dropout: 0.5, norm: layer}
optimizer: {lr: 0.001, weight_decay: 5e-5}
trainer: {epochs: 1000}
