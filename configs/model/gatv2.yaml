# GATv2: attention that ranks a node's neighbours anew for each node (Brody et al. 2022).
defaults: [_skeleton, _self_]
name: gatv2
init: glorot
activation: elu
heads: 8  # Concatenated, each hidden/heads wide.
output_heads: 1  # Averaged.
attention_dropout: 0.0
self_loops: true
share_weights: false  # Transform both ends of an edge by the same matrix.
