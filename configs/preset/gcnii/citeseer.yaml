# @package _global_
defaults: [/preset/gcnii/cora, _self_]
model: {layers: 32, hidden: 256, theta: 0.6, dropout: 0.7}
