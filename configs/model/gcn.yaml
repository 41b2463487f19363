# Graph convolutional network (Kipf & Welling 2017).
defaults: [_skeleton, _self_]
name: gcn
init: glorot
normalize: symmetric  # symmetric, row or none.
self_loops: true  # true, false, or after: add the identity once the matrix is normalised.
double_self_loops: false  # Also add one where the graph has one, as Kipf's code does and PyG does not.
