# What every sampler of mini-batches takes. Evaluation stays exact.
inductive: false  # Keep validation and test nodes out of the training graph.
eval_edges: 250_000  # Edges per chunk of layer-wise evaluation, which bounds its memory.
