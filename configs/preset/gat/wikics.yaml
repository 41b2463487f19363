# @package _global_
# Luo et al. 2024, who report 81.07 ± 0.54.
defaults: [/preset/gat/_luo2024, _self_]
model: {layers: "${sampled_hops:2}", hidden: 512, dropout: 0.7, norm: layer, residual: linear}
optimizer: {lr: 0.001, weight_decay: 0}
trainer: {epochs: 1000}
