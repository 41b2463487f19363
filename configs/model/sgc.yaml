# Simple graph convolution: propagate, then a linear classifier (Wu et al. 2019).
defaults: [_skeleton, _self_]
name: sgc
layers: 1  # Further layers are per node and come before the propagation.
steps: 2
