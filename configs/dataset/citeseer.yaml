# CiteSeer: 3,327 papers in 6 topics, with Planetoid's public split.
defaults: [_planetoid, _self_]
name: citeseer
folder: Planetoid/CiteSeer
