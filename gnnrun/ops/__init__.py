"""Products, attention, norms and dropout: tensors in, tensors out.

Each operation has a plain torch form that runs on any device. CPU tensors go to the Numba kernels
instead, through the `fused_` modules, which are imported late because Numba is slow to load.
"""
