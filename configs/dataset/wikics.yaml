# WikiCS: 11,701 Wikipedia articles in 10 branches of computer science, with 20 stored splits.
defaults: [_transforms, _self_]
reader: wikics
name: wikics
folder: WikiCS
url: https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset/data.json
metric: acc
sha256: null  # A download must have this checksum, unless it is null.
luo2024_splits: 3  # split=luo2024 takes only this many of the stored splits, as that paper does.
