"""Things that learn from a split and give outputs for nodes, one to a file."""
