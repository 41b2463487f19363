# @package _global_
defaults: [/preset/gat/cora, _self_]
model: {output_heads: 8}
optimizer: {lr: 0.01, weight_decay: 1e-3}
