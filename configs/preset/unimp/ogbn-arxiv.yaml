# @package _global_
# PyG's example. The authors' larger model is experiment=ogb-arxiv/unimp.
model: {layers: "${sampled_hops:3}"}
optimizer: {lr: 0.001}
stopping: {monitor: val_acc}
