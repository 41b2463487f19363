# Your own tables: dataset.nodes=FILE dataset.edges=FILE dataset.label=COLUMN.
defaults: [_transforms, _self_]
reader: csv
name: ${file_name:nodes}
nodes: ???  # One row per node: CSV, TSV, space-separated text, gzip, Parquet or xlsx.
edges: ???  # One row per edge.
label: ???  # The column to predict, or a [list] of 0/1 columns. An empty cell marks a node to predict.
label_separator: null  # What stands between the labels, in a column that lists several.
task: auto  # classification, multilabel or regression. auto goes by the labels.
id: null  # These five name columns. null finds them by their usual names or position.
source: null
target: null
weight: null  # none ignores a weight column.
split: null  # Holds train, val or test. none ignores a split column.
features: null  # A .npy or .npz matrix with one row for each row of the node table.
ignore: []  # Columns that are not read at all.
keep: []  # Columns that are features, though they look like an id, a split or a copy of the label.
categorical: []  # Columns of codes, such as region 1 to 9, that would be read as amounts.
sets: []  # Columns whose cells list indices or tags, where the cells do not show it.
vectors: []  # Likewise, columns whose cells are vectors.
text: tfidf  # Or a sentence model's name or folder: sentence-transformers/all-MiniLM-L6-v2.
unlabelled: null  # Label values that, like an empty cell, mark a node to predict: [NA,unknown].
drop_dangling: false  # Drop edges to nodes that the node table lacks.
encoding: utf-8  # Of text files without a byte-order mark: cp1252, shift_jis, ...
separator: null  # One character, tab or space. null takes the header's.
decimal: null  # point or comma, where the numbers themselves do not show which.
scale: true  # Scale edge weights, and feature columns that differ in size by orders of magnitude.
positions: true  # Without features, use where a node lies. false lets a model apply to other graphs.
