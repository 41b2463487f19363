"""Applying a stored run to its own graph, or to a new one."""
