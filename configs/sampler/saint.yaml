# GraphSAINT (Zeng et al. 2020): each step trains on the subgraph that some random walks visit.
defaults: [_mini_batches, _self_]
name: saint
roots: 3000  # Walks per step. Each starts at a training node.
walk_length: 2
coverage: 50  # Epochs' worth of trial subgraphs, from which the normalisation is estimated.
keep_degrees: true  # A node's drawn edges weigh as much as all its edges. false is the paper's form.
