# @package _global_
# PyG's citation benchmark.
model: {input_dropout: "${.dropout}"}
trainer: {epochs: 200}
