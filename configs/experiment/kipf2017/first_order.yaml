# @package _global_
# First-order model, XΘ₀ + SXΘ₁. Kipf & Welling 2017, Table 3.
# It is the Chebyshev filter of degree 1 at λmax = 2, up to the sign of Θ₁.
defaults: [/experiment/kipf2017/cheb_k3, _self_]
model: {degree: 1, lambda_max: 2.0}
