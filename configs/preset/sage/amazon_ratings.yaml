# @package _global_
# Luo et al. 2024, who report 55.40 ± 0.21.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:9}", hidden: 512, dropout: 0.5, norm: batch, residual: linear}
optimizer: {lr: 0.001, weight_decay: 0}
trainer: {epochs: 2500}
