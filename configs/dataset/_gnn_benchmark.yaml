# Shchur et al. 2018. The graphs have no split of their own, and split=luo2024 fetches that paper's.
defaults: [_transforms, _self_]
reader: gnn_benchmark
metric: acc
sha256: null  # A download must have this checksum, unless it is null.
