# @package _global_
# Chebyshev filter of degree 2. Kipf & Welling 2017, Table 3.
defaults: [/experiment/kipf2017/cheb_k3, _self_]
model: {degree: 2}
