# A NumPy archive in the graph2gauss or heterophilous-benchmark layout: dataset.path=FILE.
defaults: [_transforms, _self_]
reader: npz
name: ${file_name:path}
path: ???
scale: true  # Scale edge weights, and feature columns that differ in size by orders of magnitude.
task: auto  # classification, multilabel or regression. auto goes by the labels.
positions: true  # Without features, use where a node lies as well as its degree.
