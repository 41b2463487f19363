# @package _global_
# Luo et al. 2024, who report 94.09 ± 0.37 with dataset.normalize=row split=luo2024.
defaults: [/preset/gat/_luo2024, _self_]
model: {layers: "${sampled_hops:2}", hidden: 64, dropout: 0.5, norm: layer}
optimizer: {lr: 0.001, weight_decay: 5e-5}
trainer: {epochs: 1000}
