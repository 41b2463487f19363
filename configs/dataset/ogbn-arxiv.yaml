# ogbn-arxiv: 169,343 papers in 40 subjects, split by year.
defaults: [_transforms, _self_]
reader: ogb
name: ogbn-arxiv  # OGB's name for it, which selects the Evaluator.
folder: OGB/ogbn_arxiv
url: https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip
split: time
class_names: mapping/labelidx2arxivcategeory.csv.gz
require_features: true  # false makes do without the feature file, if only that is missing.
