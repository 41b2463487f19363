# @package _global_
defaults: [/preset/sgc/cora, _self_]
optimizer: {weight_decay: 7.4039296e-5}
