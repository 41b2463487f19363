# @package _global_
# Veličković et al. 2018.
model: {dropout: 0.6, input_dropout: "${.dropout}", attention_dropout: "${.dropout}"}
optimizer: {lr: 0.005}
trainer: {epochs: 1000}
