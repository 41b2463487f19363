# @package _global_
# OGB's baseline (Hu et al. 2020), plus early stopping. A list of fan-outs sets the depth.
model: {layers: "${sampled_hops:3}", hidden: 256, norm: batch}
optimizer: {weight_decay: 0}
stopping: {monitor: val_acc}
