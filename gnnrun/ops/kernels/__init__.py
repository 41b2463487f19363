"""CPU kernels. Most take a range of rows, so that `threads.over_rows` can share them out.

Numba notices a change to a kernel's own file, but not to a helper in another. After changing
`base.py` or `lanes.py`, delete the `__pycache__` folders here and in `sampling/`.
"""
