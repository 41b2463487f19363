# @package _global_
# GCN on random splits. Kipf & Welling 2017, Table 2.
# The paper gives the splits' sizes only; these have 20 training nodes per class.
defaults:
  - /experiment/kipf2017/gcn
  - override /split: per_class
