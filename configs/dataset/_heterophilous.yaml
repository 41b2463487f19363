# Platonov et al. 2023. Each graph has 10 stored splits.
defaults: [_transforms, _self_]
reader: heterophilous
metric: acc
sha256: null  # A download must have this checksum, unless it is null.
luo2024_splits: 3  # split=luo2024 takes only this many of the stored splits, as that paper does.
