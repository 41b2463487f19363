# Coauthor Physics: 34,493 authors in 5 fields, linked by joint papers.
defaults: [_gnn_benchmark, _self_]
name: coauthor_physics
folder: Coauthor/Physics
url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz/ms_academic_phy.npz
split_url: https://github.com/LUOyk1999/tunedGNN/raw/main/medium_graph/data/coauthor-physics_split.npz
split_sha256: 2034eb90f5ff80eee0e371cc05b20690a16786fb085924b9166c83361fbbcb39
