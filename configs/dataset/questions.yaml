# Questions: 48,921 users of a question site, who stayed active or not. Scored by ROC-AUC.
defaults: [_heterophilous, _self_]
name: questions
folder: Heterophilous/questions
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data/questions.npz
metric: auc
