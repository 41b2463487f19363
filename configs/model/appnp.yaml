# An MLP whose predictions spread by personalised PageRank (Gasteiger et al. 2019).
defaults: [_skeleton, _self_]
name: appnp
steps: 10
alpha: 0.1  # Teleport probability.
