# Graph attention network (Veličković et al. 2018).
defaults: [_skeleton, _self_]
name: gat
init: glorot
activation: elu
heads: 8  # Concatenated, each hidden/heads wide.
output_heads: 1  # Averaged.
attention_dropout: 0.0
self_loops: true
original: false  # false: PyG's GATConv. true: the authors' code, with its further dropouts.
