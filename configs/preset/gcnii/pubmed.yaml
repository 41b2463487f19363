# @package _global_
defaults: [/preset/gcnii/cora, _self_]
model: {layers: 16, hidden: 256, theta: 0.4, dropout: 0.5}
optimizer: {weight_decay: 5e-4}
