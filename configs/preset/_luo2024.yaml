# @package _global_
# What all of Luo et al. 2024's networks share. They run every epoch, and the presets stop early.
model: {activation: relu, self_loops: true, head: true, torch_linears: true}
stopping: {patience: 300}
