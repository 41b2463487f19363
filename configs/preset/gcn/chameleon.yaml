# @package _global_
# Luo et al. 2024, who report 46.29 ± 3.40.
defaults: [/preset/_luo2024, _self_]
model: {layers: "${sampled_hops:5}", hidden: 512, dropout: 0.2}
optimizer: {lr: 0.005, weight_decay: 0.001}
trainer: {epochs: 200}
