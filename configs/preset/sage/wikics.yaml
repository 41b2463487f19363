# @package _global_
# Luo et al. 2024, who report 80.69 ± 0.31.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:2}", hidden: 256, dropout: 0.7, norm: layer}
optimizer: {lr: 0.001, weight_decay: 0}
trainer: {epochs: 1000}
