# GCN on the public and random splits, and the propagation models it was chosen from.
title: Kipf & Welling 2017, Tables 2 and 3
runs: 100
rows:
  - name: GCN
    overrides: [experiment=kipf2017/gcn]
    published:
      cora: {mean: 81.5, n: 100}
      citeseer: {mean: 70.3, n: 100}
      pubmed: {mean: 79.0, n: 100}
  - name: GCN, random splits
    overrides: [experiment=kipf2017/gcn_random]
    runs: 10
    published:
      cora: {mean: 80.1, se: 0.5, n: 10}
      citeseer: {mean: 67.9, se: 0.5, n: 10}
      pubmed: {mean: 78.9, se: 0.7, n: 10}
  - name: Chebyshev K=3
    overrides: [experiment=kipf2017/cheb_k3]
    published:
      cora: {mean: 79.5, n: 100}
      citeseer: {mean: 69.8, n: 100}
      pubmed: {mean: 74.4, n: 100}
  - name: Chebyshev K=2
    overrides: [experiment=kipf2017/cheb_k2]
    published:
      cora: {mean: 81.2, n: 100}
      citeseer: {mean: 69.6, n: 100}
      pubmed: {mean: 73.8, n: 100}
  - name: First order
    overrides: [experiment=kipf2017/first_order]
    published:
      cora: {mean: 80.0, n: 100}
      citeseer: {mean: 68.3, n: 100}
      pubmed: {mean: 77.5, n: 100}
  - name: Single parameter
    overrides: [experiment=kipf2017/single_parameter]
    published:
      cora: {mean: 79.2, n: 100}
      citeseer: {mean: 69.3, n: 100}
      pubmed: {mean: 77.4, n: 100}
  - name: First-order term only
    overrides: [experiment=kipf2017/first_order_only]
    published:
      cora: {mean: 80.5, n: 100}
      citeseer: {mean: 68.7, n: 100}
      pubmed: {mean: 77.8, n: 100}
  - name: MLP
    overrides: [experiment=kipf2017/mlp]
    published:
      cora: {mean: 55.1, n: 100}
      citeseer: {mean: 46.5, n: 100}
      pubmed: {mean: 71.4, n: 100}
