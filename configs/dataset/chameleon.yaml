# Chameleon without its duplicate nodes: 890 Wikipedia pages in 5 classes of traffic.
defaults: [_heterophilous, _self_]
name: chameleon
folder: Heterophilous/chameleon_filtered
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data/chameleon_filtered.npz
sha256: bf46f07e1fb5249280447e5fe3100f3e82fc4b93ad1e13ffcfdec924b6ac0bb5
luo2024_splits: 10
