# @package _global_
defaults: [/preset/appnp/cora]
