# Four widely followed tutorials. UniMP's figure is one run of PyG's layers on its recipe.
title: Tutorials
runs: 10
rows:
  - name: GCN on raw Cora
    overrides: [experiment=tutorial/gcn_raw_cora]
    published:
      linqs: null
  - name: UniMP
    overrides: [experiment=tutorial/unimp_pubmed]
    published:
      pubmed: {mean: 89.4, n: 1, second_hand: true}
  - name: GCN
    overrides: [experiment=tutorial/citeseer_full_gcn]
    published:
      citeseer_full: {mean: 93.97, n: 1}
  - name: GAT
    overrides: [experiment=tutorial/citeseer_full_gat]
    published:
      citeseer_full: {mean: 93.38, n: 1}
  - name: GraphSAGE
    overrides: [experiment=tutorial/citeseer_full_sage]
    published:
      citeseer_full: {mean: 94.09, n: 1}
  - name: Sampled GraphSAGE
    overrides: [experiment=tutorial/sage_arxiv]
    published:
      ogbn-arxiv: null
