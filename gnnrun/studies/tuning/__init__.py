"""Searches on validation, and `gnnrun tune`, which gives each cell of a table an equal one."""
