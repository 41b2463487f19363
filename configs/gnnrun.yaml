# Later entries win: these general values, the dataset's and model's, the preset for that pair,
# the other groups, a recipe, and then the command line. gnnrun adds the preset, from preset/.
# A recipe switches off the preset and the dataset's file from preprocessing/.
defaults:
  - _self_
  - dataset: demo
  - model: gcn
  - split: auto
  - sampler: full
  - optimizer: adam
  - scheduler: none
  - stopping: patience
  - postprocess: none
  - logger: none
  - experiment: null
  - search: null
  - cluster: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0  # Runs use the seeds from seed to seed+runs-1.
runs: 1
metric: auto  # acc, f1, micro_f1, auc, ap, r2, mae or rmse. auto suits the dataset.
calibrate: auto  # Fit probabilities and thresholds on validation. auto: on your own data.
workers: auto  # Seeds trained at once. auto: as many as the cores, memory and GPUs allow.
device: auto  # auto (CUDA if present, else the CPU), cpu, cuda (every visible GPU), cuda:N or mps.
data_dir: ${default_folder:data}  # Raw datasets; may be read-only. $GNNRUN_DATA sets the default.
cache_dir: ${default_folder:cache}  # Processed graphs; safe to delete. Or $GNNRUN_CACHE.

optimizer:
  lr: 0.01
  weight_decay: 5e-4  # Or a list with one value per layer, whose last also covers deeper layers.
  decay_biases: true  # false spares biases and the scales of norms.

stopping:
  monitor: auto  # val_loss, or val_ and a metric. auto follows metric.
  patience: 100  # Epochs without a better score.
  keep: best  # The weights to test: best (by monitor) or last.

trainer:
  epochs: 500
  eval_every: 1  # Validate every this many epochs, and after the last.
  class_weights: false  # Weight the loss by inverse class frequency among the training nodes.
  precision: fp32  # bf16 runs the dense matrix products of training in bfloat16.
  deterministic: false  # Repeatable results on a GPU. A CPU is always repeatable.
  threads: auto  # Per seed. auto: one for a small workload, otherwise every core up to 16.
  checkpoint_seconds: 30  # How often a long run saves its state for `gnnrun resume`.
  save_embeddings: false  # Store a 2-D picture of the first seed's embeddings for the report.

hydra:
  job:
    name: gnnrun
    chdir: false  # Relative paths and a user's model file are found from the working folder.
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}
  sweep:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}-sweep
  output_subdir: null
