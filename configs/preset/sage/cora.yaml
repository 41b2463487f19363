# @package _global_
# No paper sets this; it is the dropout usual on the Planetoid graphs.
model: {input_dropout: "${.dropout}"}
