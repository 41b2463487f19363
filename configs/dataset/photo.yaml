# Amazon Photo: 7,650 products in 8 categories, linked if bought together.
defaults: [_gnn_benchmark, _self_]
name: photo
folder: Amazon/Photo
url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz/amazon_electronics_photo.npz
split_url: https://github.com/LUOyk1999/tunedGNN/raw/main/medium_graph/data/amazon-photo_split.npz
split_sha256: 0609f6ab15ddabfe33a34f10d960d09499e634472f72104abb1f3be858127432
