# GraphSAGE (Hamilton et al. 2017).
defaults: [_skeleton, _self_]
name: sage
aggregation: mean  # mean or max.
self_loops: false  # Count a node among its own neighbours.
