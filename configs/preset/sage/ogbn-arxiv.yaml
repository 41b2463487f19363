# @package _global_
defaults: [/preset/gcn/ogbn-arxiv]
