# GCN, GAT, MLP and logistic regression, over 100 splits × 20 initialisations.
title: Shchur et al. 2018, Table 1
runs: 2000
rows:
  - name: GCN
    overrides: [experiment=shchur2018/gcn]
    published:
      cora: {mean: 81.5, std: 1.3, n: 100}
      citeseer: {mean: 71.9, std: 1.9, n: 100}
      pubmed: {mean: 77.8, std: 2.9, n: 100}
  - name: GAT
    overrides: [experiment=shchur2018/gat]
    published:
      cora: {mean: 81.8, std: 1.3, n: 100}
      citeseer: {mean: 71.4, std: 1.9, n: 100}
      pubmed: {mean: 78.7, std: 2.3, n: 100}
  - name: MLP
    overrides: [experiment=shchur2018/mlp]
    published:
      cora: {mean: 58.2, std: 2.1, n: 100}
      citeseer: {mean: 59.1, std: 2.3, n: 100}
      pubmed: {mean: 70.0, std: 2.1, n: 100}
  - name: Logistic regression
    overrides: [experiment=shchur2018/logreg]
    published:
      cora: {mean: 57.1, std: 2.3, n: 100}
      citeseer: {mean: 61.0, std: 2.2, n: 100}
      pubmed: {mean: 64.1, std: 3.1, n: 100}
