"""Showing results: in the terminal, as tables and as a page. Reads stored results only."""
