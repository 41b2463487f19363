seed: 0
runs: 2
workers: 1
device: auto
data_dir: /data
cache_dir: /cache
dataset:
  reader: npz
  name: graph
  undirected: true
  drop_self_loops: false
  normalize: none
  labelled_only: false
  largest_component: false
  mmap: false
  path: /arrays/graph.npz
model:
  name: gcn
  layers: 2
  hidden: 4
  dropout: 0.5
  input_dropout: 0.0
  activation: relu
  bias: true
  norm: none
  residual: false
  head: false
  init: glorot
  normalize: symmetric
  self_loops: true
  double_self_loops: false
split:
  name: auto
sampler:
  name: full
optimizer:
  name: adam
  lr: 0.01
  weight_decay: 0.0005
  decay_biases: true
scheduler:
  name: none
stopping:
  name: patience
  monitor: val_loss
  keep: best
  patience: 100
postprocess:
  name: none
logger:
  name: none
trainer:
  epochs: 4
  eval_every: 1
  class_weights: false
  precision: fp32
  deterministic: false
  threads: auto
  checkpoint_seconds: 30.0
  save_embeddings: false
