# @package _global_
# Luo et al. 2024, who report 91.06 ± 0.27.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:9}", hidden: 256, dropout: 0.3, norm: batch, pre_linear: true}
optimizer: {lr: 0.001, weight_decay: 0}
trainer: {epochs: 2500}
