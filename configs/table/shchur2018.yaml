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
      computers: {mean: 82.6, std: 2.4, n: 100, second_hand: true}
      photo: {mean: 91.2, std: 1.2, n: 100, second_hand: true}
      coauthor_cs: {mean: 91.1, std: 0.5, n: 100, second_hand: true}
      coauthor_physics: {mean: 92.8, std: 1.0, n: 100, second_hand: true}
  - name: GAT
    overrides: [experiment=shchur2018/gat]
    published:
      cora: {mean: 81.8, std: 1.3, n: 100}
      citeseer: {mean: 71.4, std: 1.9, n: 100}
      pubmed: {mean: 78.7, std: 2.3, n: 100}
      computers: {mean: 78.0, std: 19.0, n: 100, second_hand: true}
      photo: {mean: 85.7, std: 20.3, n: 100, second_hand: true}
      coauthor_cs: {mean: 90.5, std: 0.6, n: 100, second_hand: true}
      coauthor_physics: {mean: 92.5, std: 0.9, n: 100, second_hand: true}
  - name: MLP
    overrides: [experiment=shchur2018/mlp]
    published:
      cora: {mean: 58.2, std: 2.1, n: 100}
      citeseer: {mean: 59.1, std: 2.3, n: 100}
      pubmed: {mean: 70.0, std: 2.1, n: 100}
      computers: {mean: 44.9, std: 5.8, n: 100, second_hand: true}
      photo: {mean: 69.6, std: 3.8, n: 100, second_hand: true}
      coauthor_cs: {mean: 88.3, std: 0.7, n: 100, second_hand: true}
      coauthor_physics: {mean: 88.9, std: 1.1, n: 100, second_hand: true}
  - name: Logistic regression
    overrides: [experiment=shchur2018/logreg]
    published:
      cora: {mean: 57.1, std: 2.3, n: 100}
      citeseer: {mean: 61.0, std: 2.2, n: 100}
      pubmed: {mean: 64.1, std: 3.1, n: 100}
