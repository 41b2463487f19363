# Random: 20 training nodes per class, 500 for validation, 1,000 for test.
defaults: [_random, _self_]
name: per_class
train: 20  # Per class.
val: 500
test: 1000  # Or rest.
val_per_class: false  # Count val per class too.
