# Six entries of the ogbn-arxiv leaderboard.
title: OGB leaderboard, ogbn-arxiv
runs: 10
rows:
  - name: MLP
    overrides: [experiment=ogb-arxiv/mlp]
    published:
      ogbn-arxiv: {mean: 55.50, std: 0.23, n: 10}
  - name: GCN
    overrides: [experiment=ogb-arxiv/gcn]
    published:
      ogbn-arxiv: {mean: 71.74, std: 0.29, n: 10}
  - name: GraphSAGE
    overrides: [experiment=ogb-arxiv/sage]
    published:
      ogbn-arxiv: {mean: 71.49, std: 0.27, n: 10}
  - name: UniMP
    overrides: [experiment=ogb-arxiv/unimp]
    published:
      ogbn-arxiv: {mean: 73.11, std: 0.20, n: 10}
  - name: Label propagation
    overrides: [experiment=ogb-arxiv/label_prop]
    runs: 1
    published:
      ogbn-arxiv: {mean: 68.32, n: 1}
  - name: Linear + Correct & Smooth
    overrides: [experiment=ogb-arxiv/linear_cs]
    published:
      ogbn-arxiv: {mean: 71.26, std: 0.01, n: 10}
