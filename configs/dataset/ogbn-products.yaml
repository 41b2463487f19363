# ogbn-products: 2.4 million products in 47 categories, split by sales rank (a 1.4 GB download).
defaults: [_transforms, _self_]
reader: ogb
name: ogbn-products
folder: OGB/ogbn_products
url: https://snap.stanford.edu/ogb/data/nodeproppred/products.zip
split: sales_ranking
class_names: null
require_features: true  # false makes do without the feature file, if only that is missing.
