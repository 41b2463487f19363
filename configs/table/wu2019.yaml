# SGC.
title: Wu et al. 2019, Table 2
runs: 10
rows:
  - name: SGC
    overrides: [experiment=wu2019/sgc]
    published:
      cora: {mean: 81.0, std: 0.0, n: 10}
      citeseer: {mean: 71.9, std: 0.1, n: 10}
      pubmed: {mean: 78.9, std: 0.0, n: 10}
