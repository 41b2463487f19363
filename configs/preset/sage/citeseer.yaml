# @package _global_
defaults: [/preset/sage/cora]
