# Random: 60% training, 20% validation, the rest test.
defaults: [_random, _self_]
name: ratio
train: 0.6
val: 0.2
stratified: false  # Keep the shares within each class.
