"""Node classification with graph neural networks: `gnnrun.run("model=gcn", "dataset=cora")`."""

from gnnrun.errors import GnnrunError
from gnnrun.launch.api import run
from gnnrun.results.records import Result

__version__ = "0.1.0"
__all__ = ["GnnrunError", "Result", "run"]
