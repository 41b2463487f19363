# @package _global_
defaults: [/preset/_luo2024, _self_]
model: {heads: 1, bias: false}
