# Tuned GCN, GraphSAGE and GAT, on that paper's one random split.
title: Luo et al. 2024, citation graphs
runs: 5
rows:
  - name: GCN
    overrides: [experiment=luo2024/gcn]
    published:
      cora: {mean: 85.10, std: 0.67, n: 5}
      citeseer: {mean: 73.14, std: 0.67, n: 5}
      pubmed: {mean: 81.12, std: 0.52, n: 5}
  - name: GAT
    overrides: [experiment=luo2024/gat]
    published:
      cora: {mean: 84.46, std: 0.55, n: 5}
      citeseer: {mean: 72.22, std: 0.84, n: 5}
      pubmed: {mean: 80.28, std: 0.64, n: 5}
  - name: GraphSAGE
    overrides: [experiment=luo2024/sage]
    published:
      cora: {mean: 83.88, std: 0.65, n: 5}
      citeseer: {mean: 72.26, std: 0.55, n: 5}
      pubmed: {mean: 79.72, std: 0.50, n: 5}
