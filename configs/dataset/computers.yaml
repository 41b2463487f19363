# Amazon Computers: 13,752 products in 10 categories, linked if bought together.
defaults: [_gnn_benchmark, _self_]
name: computers
folder: Amazon/Computers
url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz/amazon_electronics_computers.npz
split_url: https://github.com/LUOyk1999/tunedGNN/raw/main/medium_graph/data/amazon-computer_split.npz
split_sha256: dff698aba1dd30b8bd7d1dca65c60b1f8d9027d950e07a23e86dcbf16c539f24
