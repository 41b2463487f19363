# @package _global_
# Luo et al. 2024, who report 80.30 ± 0.62.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:3}", hidden: 256, dropout: 0.5, norm: layer}
optimizer: {lr: 0.001, weight_decay: 0}
trainer: {epochs: 1000}
