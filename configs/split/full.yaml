# Train on every labelled node outside the public validation and test sets.
defaults: [public, _self_]
name: full
