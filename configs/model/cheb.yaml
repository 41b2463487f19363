# Chebyshev spectral convolution (Defferrard et al. 2016).
defaults: [_skeleton, _self_]
name: cheb
init: glorot
degree: 2  # Of the polynomial, so each layer takes this many hops. PyG's K is one more.
lambda_max: 2.0  # The Laplacian's largest eigenvalue, or exact to compute it.
keep_self_loops: false  # Let the graph's self-loops into the Laplacian. PyG leaves them out.
