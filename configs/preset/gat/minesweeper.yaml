# @package _global_
# Luo et al. 2024, who report 97.73 ± 0.73.
defaults: [/preset/gat/_luo2024, _self_]
model: {layers: "${sampled_hops:15}", hidden: 64, dropout: 0.2, norm: batch, residual: linear}
optimizer: {lr: 0.01, weight_decay: 0}
trainer: {epochs: 2000}
