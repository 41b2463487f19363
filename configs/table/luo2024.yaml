# Tuned GCN, GraphSAGE and GAT, on 14 graphs with that paper's splits.
title: Luo et al. 2024
runs: 3
runs_by_dataset: {cora: 5, citeseer: 5, pubmed: 5, squirrel: 10, chameleon: 10}
rows:
  - name: GCN
    overrides: [experiment=luo2024/gcn]
    published:
      cora: {mean: 85.10, std: 0.67, n: 5}
      citeseer: {mean: 73.14, std: 0.67, n: 5}
      pubmed: {mean: 81.12, std: 0.52, n: 5}
      computers: {mean: 93.99, std: 0.12, n: 3}
      photo: {mean: 96.10, std: 0.46, n: 3}
      coauthor_cs: {mean: 96.17, std: 0.06, n: 3}
      coauthor_physics: {mean: 97.46, std: 0.10, n: 3}
      wikics: {mean: 80.30, std: 0.62, n: 3}
      squirrel: {mean: 45.01, std: 1.63, n: 10}
      chameleon: {mean: 46.29, std: 3.40, n: 10}
      minesweeper: {mean: 97.86, std: 0.24, n: 3}
      amazon_ratings: {mean: 53.80, std: 0.60, n: 3}
      roman_empire: {mean: 91.27, std: 0.20, n: 3}
      questions: {mean: 79.02, std: 0.60, n: 3}
  - name: GAT
    overrides: [experiment=luo2024/gat]
    published:
      cora: {mean: 84.46, std: 0.55, n: 5}
      citeseer: {mean: 72.22, std: 0.84, n: 5}
      pubmed: {mean: 80.28, std: 0.64, n: 5}
      computers: {mean: 94.09, std: 0.37, n: 3}
      photo: {mean: 96.60, std: 0.33, n: 3}
      coauthor_cs: {mean: 96.21, std: 0.14, n: 3}
      coauthor_physics: {mean: 97.25, std: 0.06, n: 3}
      wikics: {mean: 81.07, std: 0.54, n: 3}
      squirrel: {mean: 41.73, std: 2.07, n: 10}
      chameleon: {mean: 44.13, std: 4.17, n: 10}
      minesweeper: {mean: 97.73, std: 0.73, n: 3}
      amazon_ratings: {mean: 55.54, std: 0.51, n: 3}
      roman_empire: {mean: 90.63, std: 0.14, n: 3}
      questions: {mean: 77.95, std: 0.51, n: 3}
  - name: GraphSAGE
    overrides: [experiment=luo2024/sage]
    published:
      cora: {mean: 83.88, std: 0.65, n: 5}
      citeseer: {mean: 72.26, std: 0.55, n: 5}
      pubmed: {mean: 79.72, std: 0.50, n: 5}
      computers: {mean: 93.25, std: 0.14, n: 3}
      photo: {mean: 96.78, std: 0.23, n: 3}
      coauthor_cs: {mean: 96.38, std: 0.11, n: 3}
      coauthor_physics: {mean: 97.19, std: 0.18, n: 3}
      wikics: {mean: 80.69, std: 0.31, n: 3}
      squirrel: {mean: 40.78, std: 1.47, n: 10}
      chameleon: {mean: 44.81, std: 4.74, n: 10}
      minesweeper: {mean: 97.77, std: 0.62, n: 3}
      amazon_ratings: {mean: 55.40, std: 0.21, n: 3}
      roman_empire: {mean: 91.06, std: 0.27, n: 3}
      questions: {mean: 77.21, std: 1.28, n: 3}
