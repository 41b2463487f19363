"""Aggregation, attention and dropout: tensors in, tensors out.

Each operation has a plain torch form that runs on any device. Large CPU tensors go to the Numba
kernels in `kernels.py` instead, which is imported only when one is needed.
"""
