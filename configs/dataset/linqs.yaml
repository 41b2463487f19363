# The original cora.content and cora.cites, or any such pair in dataset.path.
defaults: [_transforms, _self_]
reader: linqs
name: linqs
folder: LINQS/cora
url: https://linqs-data.soe.ucsc.edu/public/lbc/cora.tgz
path: null  # A folder with one .content and one .cites file, or either file. null downloads Cora.
