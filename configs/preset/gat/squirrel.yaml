# @package _global_
# Luo et al. 2024, who report 41.73 ± 2.07.
defaults: [/preset/gat/_luo2024, _self_]
model: {layers: "${sampled_hops:7}", hidden: 512, dropout: 0.5, norm: batch, residual: linear}
optimizer: {lr: 0.005, weight_decay: 5e-4}
trainer: {epochs: 500}
