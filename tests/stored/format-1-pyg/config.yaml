seed: 0
runs: 2
workers: 1
device: auto
data_dir: /data
cache_dir: /topics/cache
dataset:
  reader: csv
  name: nodes
  undirected: true
  drop_self_loops: false
  normalize: none
  labelled_only: false
  largest_component: false
  mmap: false
  nodes: /topics/nodes.csv
  edges: /topics/edges.csv
  label: topic
  id: null
  source: null
  target: null
  weight: null
  split: null
  features: null
  ignore: []
  categorical: []
  unlabelled: null
  drop_dangling: false
  encoding: utf-8
  decimal: null
model:
  name: pyg
  _target_: torch_geometric.nn.GCN
  layers: 2
  hidden: 4
  dropout: null
  arguments: {}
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
  epochs: 5
  eval_every: 1
  class_weights: false
  precision: fp32
  deterministic: false
  threads: auto
  checkpoint_seconds: 30.0
  save_embeddings: false
