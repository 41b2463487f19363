"""The leading eigenvectors of a graph's normalised adjacency, at a cost linear in its size.

The solver is a randomised subspace iteration with a Chebyshev filter. It takes a fixed number of
steps, and its result does not depend on the number of threads.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from gnnrun.machine import cores

# One for each round. Higher ones would lose the weakest vectors in float32's rounding, and the
# random vectors of the first round bear least.
FILTER_DEGREES = (4, 6, 6)
SPARE_VECTORS = 32  # The last vectors of the subspace converge slowly, so they are dropped.
ROWS_PER_TASK = 8192


def leading_eigenvectors(matrix: sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues and their vectors, as columns. The matrix is symmetric, has
    at least `count` rows, and has its eigenvalues between -1 and 1."""
    size = matrix.shape[0]
    shape = (size, min(size, count + SPARE_VECTORS))
    vectors = np.random.default_rng(0).random(shape, np.float32)
    vectors -= 0.5
    # BLAS rounds differently for each thread count, so we share out fixed ranges of rows instead.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(cores()) as pool:
        subspace = _Subspace(matrix, vectors, pool)
        cutoff = 0.0
        for degree in FILTER_DEGREES:
            subspace.amplify_above(cutoff, degree)
            values = subspace.rotate()
            cutoff = max(float(values[-1]), 0)
    return values[:count], subspace.vectors[:, :count]


class _Subspace:
    """Vectors that are updated in place, with one more array of their size as working space."""

    def __init__(self, matrix: sparse.csr_array, vectors: np.ndarray, pool: ThreadPoolExecutor):
        starts = range(0, len(vectors), ROWS_PER_TASK)
        self.ranges = [slice(start, start + ROWS_PER_TASK) for start in starts]
        self.bands = [matrix[rows] for rows in self.ranges]
        self.vectors = vectors
        self.spare = np.empty_like(vectors)
        self.pool = pool

    def rotate(self) -> np.ndarray:
        """Turn the vectors into the best orthonormal estimates of eigenvectors that they span (the
        Rayleigh-Ritz step), and return their eigenvalues, largest first."""

        def products(rows: slice, band: sparse.csr_array) -> np.ndarray:
            own = self.vectors[rows]
            return np.array([own.T @ own, own.T @ (band @ self.vectors)], np.float64)

        overlaps, projected = np.sum(list(self.pool.map(products, self.ranges, self.bands)), 0)
        lengths = np.sqrt(overlaps.diagonal())[:, None]  # The filter has made them very unequal.
        sizes, axes = np.linalg.eigh(overlaps / lengths / lengths.T)
        whitening = axes / lengths / np.sqrt(np.maximum(sizes, 1e-7 * sizes[-1]))
        values, directions = np.linalg.eigh(whitening.T @ projected @ whitening)
        rotation = (whitening @ directions[:, ::-1]).astype(np.float32)

        def turn(rows: slice) -> None:
            self.vectors[rows] = self.vectors[rows] @ rotation

        list(self.pool.map(turn, self.ranges))
        return values[::-1]

    def amplify_above(self, cutoff: float, degree: int) -> None:
        """Apply the Chebyshev polynomial that stays small for eigenvalues from -1 to `cutoff`."""
        centre = (cutoff - 1) / 2
        radius = (cutoff + 1) / 2

        def first_step(rows: slice, band: sparse.csr_array) -> None:
            self.spare[rows] = (band @ self.vectors - centre * self.vectors[rows]) / radius

        def next_step(rows: slice, band: sparse.csr_array) -> None:
            moved = band @ latest
            moved -= centre * latest[rows]
            moved *= 2 / radius
            np.subtract(moved, earlier[rows], out=earlier[rows])

        list(self.pool.map(first_step, self.ranges, self.bands))
        earlier, latest = self.vectors, self.spare
        for _ in range(degree - 1):
            list(self.pool.map(next_step, self.ranges, self.bands))
            earlier, latest = latest, earlier
        self.vectors, self.spare = latest, earlier
