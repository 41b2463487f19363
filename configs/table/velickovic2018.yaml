# GAT and GCN-64.
title: Veličković et al. 2018, Table 2
runs: 100
rows:
  - name: GAT
    overrides: [experiment=velickovic2018/gat]
    published:
      cora: {mean: 83.0, std: 0.7, n: 100}
      citeseer: {mean: 72.5, std: 0.7, n: 100}
      pubmed: {mean: 79.0, std: 0.3, n: 100}
  - name: GCN-64
    overrides: [experiment=velickovic2018/gcn64]
    published:
      cora: {mean: 81.4, std: 0.5, n: 100}
      citeseer: {mean: 70.9, std: 0.5, n: 100}
      pubmed: {mean: 79.0, std: 0.3, n: 100}
