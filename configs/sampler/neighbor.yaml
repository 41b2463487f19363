# Mini-batches with sampled neighbours, for large graphs. Evaluation stays exact.
name: neighbor
fanouts: 10  # For every hop, or a list that starts with the hop nearest the targets. -1 takes all.
batch_size: 1024
shuffle: true
inductive: false  # Keep validation and test nodes out of the training graph.
eval_edges: 1_000_000  # Edges per chunk of layer-wise evaluation, which bounds its memory.
