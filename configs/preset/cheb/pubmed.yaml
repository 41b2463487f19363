# @package _global_
defaults: [/preset/gcn/cora]
