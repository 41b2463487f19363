# CiteSeer as PyG's CitationFull has it: 4,230 papers in 6 topics, no split of its own.
defaults: [_transforms, _self_]
reader: citation_full
name: citeseer_full
folder: CitationFull/citeseer
url: https://github.com/abojchevski/graph2gauss/raw/master/data/citeseer.npz
