# @package _global_
# PyG's citation benchmark.
dataset: {normalize: row}
model: {input_dropout: "${.dropout}"}
trainer: {epochs: 200}
