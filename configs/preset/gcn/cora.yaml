# @package _global_
# Kipf & Welling 2017, with patience in place of their fragile stopping rule.
model: {hidden: 16, input_dropout: "${.dropout}", bias: false}
optimizer: {weight_decay: [5e-4, 0]}
trainer: {epochs: 200}
