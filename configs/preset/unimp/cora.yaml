# @package _global_
defaults: [/preset/unimp/pubmed]
