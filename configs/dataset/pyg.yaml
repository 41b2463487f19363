# Any PyG node-classification dataset: dataset._target_=torch_geometric.datasets.KarateClub.
defaults: [_transforms, _self_]
reader: pyg
_target_: ???
name: ${class_name:_target_}  # Also passed to a class that takes a name, as Amazon does.
scale: false  # Scale edge weights, and feature columns that differ in size by orders of magnitude.
task: auto  # classification, multilabel or regression. auto goes by the labels.
positions: true  # Without features, use where a node lies as well as its degree.
# Any further key, such as dataset.root or dataset.split, is passed to the class.
