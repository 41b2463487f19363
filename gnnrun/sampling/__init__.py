"""A graph and target nodes -> batches of blocks."""
