# GCNII.
title: Chen et al. 2020, Table 2
runs: 100
rows:
  - name: GCNII
    overrides: [experiment=chen2020/gcnii]
    published:
      cora: {mean: 85.5, std: 0.5, n: 100, second_hand: true}
      citeseer: {mean: 73.4, std: 0.6, n: 100, second_hand: true}
      pubmed: {mean: 80.2, std: 0.4, n: 100, second_hand: true}
