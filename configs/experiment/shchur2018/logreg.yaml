# @package _global_
# Logistic regression. Shchur et al. 2018, Tables 1 and 4.
defaults: [/experiment/shchur2018/mlp, _self_]
model: {layers: 1, dropout: 0.0}
optimizer: {lr: 0.1, weight_decay: 5e-4}
