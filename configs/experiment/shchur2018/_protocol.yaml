# @package _global_
# Departure: the citation graphs are the labelled largest components of Planetoid's files, which
# have the sizes of the authors' own. runs=2000 gives the paper's 100 splits × 20 initialisations.
defaults:
  - override /dataset: cora
  - override /split: per_class
  - override /stopping: shchur2018
dataset: {normalize: binary, labelled_only: true, largest_component: true}
split: {train: 20, val: 30, val_per_class: true, test: rest, cycle: 100}
model: {hidden: 64, input_dropout: "${.dropout}", init: glorot}
optimizer: {decay_biases: false}
trainer: {epochs: 100_000}
