# Gradient-boosted trees (LightGBM) on features, their neighbourhood means, and nearby labels.
name: trees
aggregates: true  # Add the degree, and the features' means over one and two hops, and their extremes.
label_features: true  # Add the training labels within three hops, out of fold.
rounds: 2000  # The most trees for each output.
patience: 50  # Rounds without a better validation loss.
learning_rate: 0.05
leaves: 31
min_leaf: 20  # The fewest nodes in a leaf.
feature_share: 0.5  # Of the columns, for each tree.
