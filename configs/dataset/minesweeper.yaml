# Minesweeper: a grid of 10,000 cells, of which a fifth hold a mine. Scored by ROC-AUC.
defaults: [_heterophilous, _self_]
name: minesweeper
folder: Heterophilous/minesweeper
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data/minesweeper.npz
sha256: e664c8dacf1e8ac466c2c09ed4b237bd2c5541f47a6eae9c6092cb87f16412b3
metric: auc
