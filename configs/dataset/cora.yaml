# Cora: 2,708 papers in 7 topics, with Planetoid's public split.
defaults: [_planetoid, _self_]
name: cora
folder: Planetoid/Cora
# Matched to the original LINQS files by class size.
classes: [Theory, Reinforcement_Learning, Genetic_Algorithms, Neural_Networks,
  Probabilistic_Methods, Case_Based, Rule_Learning]
