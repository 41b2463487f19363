# Amazon Ratings: 24,492 products in 5 classes of mean rating.
defaults: [_heterophilous, _self_]
name: amazon_ratings
folder: Heterophilous/amazon_ratings
url: https://github.com/yandex-research/heterophilous-graphs/raw/main/data/amazon_ratings.npz
