"""The matrix that `dataset.features` names."""

from pathlib import Path

import numpy as np
from scipy import sparse

from gnnrun.data.graph import Matrix
from gnnrun.errors import GnnrunError


def read_matrix(path: Path | None, nodes: int) -> Matrix:
    """With no columns, if there is no file."""
    if path is None:
        return np.empty((nodes, 0), np.float32)
    expected = (
        f"dataset.features must hold a numeric matrix with a row for each of the {nodes:,} nodes, "
        "saved by numpy.save, numpy.savez or scipy.sparse.save_npz."
    )
    try:
        matrix = np.load(path)
        if not isinstance(matrix, np.ndarray):
            with matrix as archive:
                (matrix,) = [sparse.load_npz(path)] if "format" in archive else archive.values()
        if sparse.issparse(matrix):
            matrix = sparse.csr_array(matrix)
            matrix.check_format(full_check=True)
    except (ValueError, EOFError) as error:
        raise GnnrunError(f"{path} cannot be read. {expected}") from error
    if matrix.ndim != 2 or matrix.shape[0] != nodes or matrix.dtype.kind not in "biuf":
        raise GnnrunError(f"{path} holds {matrix.dtype} of shape {matrix.shape}. {expected}")
    return matrix.astype(np.float32) if matrix.dtype == np.float16 else matrix
