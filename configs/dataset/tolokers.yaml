# Tolokers: 11,758 crowd workers, of whom 22% were banned. Scored by ROC-AUC.
defaults: [_heterophilous, _self_]
name: tolokers
folder: Heterophilous/tolokers
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data/tolokers.npz
sha256: dacf3ac94cec53d03cd2adb5255c08b33dee1656c33ca8164a464bd9450a1667
metric: auc
