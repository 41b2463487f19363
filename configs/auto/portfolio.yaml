# What gnnrun auto tries. Each candidate is a list of overrides.
# The first round is cheap and diverse, and times the machine for the others.
first:
  - model=trees
  - model=gcn
  - model=label_prop
  - model=mlp
  - model=sage model.norm=layer
second:
  - DEEP model=gcn model.layers=10 model.hidden=64 model.norm=batch model.dropout=0.2
  - DEEP model=gcn model.layers=3 model.hidden=64 model.norm=layer model.dropout=0.5
  - model=trees model.aggregates=false model.label_features=false
  - model=sage postprocess=residual
  - DEEP model=gcn model.layers=4 model.hidden=128 model.norm=batch model.dropout=0.7
  - model=mlp model.hidden=256 optimizer.weight_decay=5e-5
  - model=appnp
  - model=trees model.label_features=false
  - DEEP model=gat model.layers=3 model.hidden=64 model.norm=layer model.dropout=0.3
# What DEEP stands for (after Luo et al. 2024). It also replaces what a benchmark's preset may set.
deep: >-
  model.residual=linear model.head=true model.bias=true model.input_dropout=0
  model.pre_linear=false optimizer.lr=0.01 optimizer.weight_decay=0
  trainer.epochs=3000 trainer.eval_every=2 stopping.patience=150
# The rest of the time goes on further seeds of the leaders, and on changing one of these in them.
changes:
  networks:
    model.dropout: [0.1, 0.3, 0.5, 0.7, 0.85]
    model.input_dropout: [0, 0.2, 0.5]
    model.hidden: [32, 64, 128, 256]
    model.layers: [2, 3, 4, 6, 10, 14]
    model.norm: [none, batch, layer]
    optimizer.lr: [0.003, 0.01, 0.02]
    optimizer.weight_decay: [0, 5.0e-5, 5.0e-4, 3.0e-3]
    model: [gcn, sage]
    postprocess: [none, residual, correct_smooth]
  trees:
    model.leaves: [4, 8, 16, 63]
    model.min_leaf: [5, 20, 50]
    model.feature_share: [0.1, 0.25, 0.8]
    model.learning_rate: [0.025, 0.1]
