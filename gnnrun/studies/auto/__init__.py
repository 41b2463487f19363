"""`gnnrun auto`: the best model for a graph, within a time budget."""
