"""Node prediction with graph neural networks: `gnnrun.run("model=gcn", "dataset=cora")`."""

from gnnrun.api.result import Result, load
from gnnrun.api.training import run
from gnnrun.errors import GnnrunError
from gnnrun.version import __version__

__all__ = ["GnnrunError", "Result", "__version__", "load", "run"]
