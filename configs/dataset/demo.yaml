# A generated citation-like graph of any size. Needs no files.
defaults: [_transforms, _self_]
reader: demo
name: demo
nodes: 3000
classes: 6
features: 500
degree: 4  # Mean number of neighbours.
homophily: 0.75  # Share of edges drawn within a class.
dense: false  # Gaussian features instead of a sparse bag of words.
seed: 0
