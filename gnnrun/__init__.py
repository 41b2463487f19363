"""Node prediction with graph neural networks: `gnnrun.run("model=gcn", "dataset=cora")`."""

from gnnrun.api import run
from gnnrun.errors import GnnrunError
from gnnrun.results.records import Result
from gnnrun.version import __version__

__all__ = ["GnnrunError", "Result", "__version__", "run"]
