# Graph isomorphism network: a perceptron of the sum of a node and its neighbours (Xu et al. 2019).
defaults: [_skeleton, _self_]
name: gin
train_eps: false  # Learn how much more a node counts than each of its neighbours.
