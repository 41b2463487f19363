# @package _global_
# No paper sets these; they are the features and dropout usual on the Planetoid graphs.
dataset: {normalize: row}
model: {input_dropout: "${.dropout}"}
