# Squirrel without its duplicate nodes: 2,223 Wikipedia pages in 5 classes of traffic.
defaults: [_heterophilous, _self_]
name: squirrel
folder: Heterophilous/squirrel_filtered
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data/squirrel_filtered.npz
sha256: f06370ffb3116c5de8b7a600005400b2293c025e0ce2f6916d8201a825505ac7
luo2024_splits: 10
