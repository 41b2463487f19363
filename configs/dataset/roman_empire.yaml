# Roman Empire: 22,662 words of an article in 18 syntactic roles.
defaults: [_heterophilous, _self_]
name: roman_empire
folder: Heterophilous/roman_empire
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data/roman_empire.npz
