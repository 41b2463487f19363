"""The stored form of results, and statistics over them. Needs no torch."""
