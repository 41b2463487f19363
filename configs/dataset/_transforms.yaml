undirected: true  # Add the reverse of every edge. false keeps the edges as the files give them.
drop_self_loops: false  # Drop the edges from a node to itself that the files hold.
normalize: none  # Features: none, row (rows sum to 1), standardize (each column) or binary.
labelled_only: false  # Drop the nodes that have no label.
largest_component: false  # Keep only the largest connected component.
mmap: false  # Read features from the cache as they are needed, instead of holding them in memory.
