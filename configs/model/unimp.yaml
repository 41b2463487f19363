# UniMP: a graph transformer that also reads known labels (Shi et al. 2020).
defaults: [_skeleton, _self_]
name: unimp
layers: 3
dropout: 0.0
norm: layer
heads: 2
attention_dropout: 0.3
label_rate: 0.65  # Share of the training labels shown in each epoch; the loss covers the rest.
test_with_val_labels: false  # Also show the validation labels at test. OGB's rules forbid it.
original: false  # false: PyG's TransformerConv. true: the authors' ogbn-arxiv model.
