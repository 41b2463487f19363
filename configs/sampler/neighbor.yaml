# Mini-batches of training nodes, each with a sample of its neighbours.
defaults: [_mini_batches, _self_]
name: neighbor
fanouts: 10  # For every hop, or a list that starts with the hop nearest the targets. -1 takes all.
batch_size: 1024
shuffle: true
eval_edges: 1_000_000  # Its batches take more memory than a chunk of this size does.
