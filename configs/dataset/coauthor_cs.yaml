# Coauthor CS: 18,333 authors in 15 fields, linked by joint papers.
defaults: [_gnn_benchmark, _self_]
name: coauthor_cs
folder: Coauthor/CS
url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz/ms_academic_cs.npz
split_url: https://github.com/LUOyk1999/tunedGNN/raw/main/medium_graph/data/coauthor-cs_split.npz
split_sha256: b8c46a38d93b1f9d6b8b8ab944d870e8d44ccdde0639188681e0d38212480ec5
