"""The `gnnrun` command."""

from gnnrun.cli.entry import dispatch, main

__all__ = ["dispatch", "main"]
