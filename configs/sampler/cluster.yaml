# Cluster-GCN (Chiang et al. 2019): each step trains on a few parts of a METIS partition.
defaults: [_mini_batches, _self_]
name: cluster
parts: auto  # auto makes one part for every 256 nodes.
parts_per_batch: 16
