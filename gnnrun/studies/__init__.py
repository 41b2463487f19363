"""Which jobs to run: one, a grid, a search or a paper's table."""
