# @package _global_
defaults: [/preset/sgc/cora, _self_]
optimizer: {weight_decay: 2.3545587e-5}
trainer: {epochs: 150}
