# @package _global_
# Luo et al. 2024, who report 44.13 ± 4.17.
defaults: [/preset/gat/_luo2024, _self_]
model: {layers: "${sampled_hops:2}", hidden: 256, dropout: 0.7, norm: batch, residual: linear}
optimizer: {lr: 0.01, weight_decay: 0.001}
trainer: {epochs: 200}
