# Multi-layer perceptron, which ignores the edges. One layer is logistic regression.
defaults: [_skeleton, _self_]
name: mlp
