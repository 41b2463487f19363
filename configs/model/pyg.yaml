# A PyG stock model or your own nn.Module: model._target_=torch_geometric.nn.GIN.
name: pyg
_target_: ???
layers: 2  # Its hops under sampling; passed as num_layers.
hidden: null  # Passed as hidden_channels. null: the class's default, or 64 if it has none.
dropout: null  # null: the class's default.
graph_inputs: true  # Pass edge_weight, edge_attr, n_id, num_nodes and edge_dim, if it takes them.
# Any further key, such as model.heads, is passed to the class.
