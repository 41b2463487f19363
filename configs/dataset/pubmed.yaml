# PubMed: 19,717 papers on diabetes in 3 classes, with Planetoid's public split.
defaults: [_planetoid, _self_]
name: pubmed
folder: Planetoid/PubMed
