# @package _global_
defaults: [/preset/gat/cora]
