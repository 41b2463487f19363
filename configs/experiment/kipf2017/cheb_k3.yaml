# @package _global_
# Chebyshev filter of degree 3. Kipf & Welling 2017, Table 3.
defaults:
  - /experiment/kipf2017/_protocol
  - override /model: cheb
model: {degree: 3, lambda_max: exact, keep_self_loops: true}
