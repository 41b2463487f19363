# A GraphML, GML or GEXF file: dataset.path=FILE dataset.label=ATTRIBUTE.
defaults: [csv, _self_]
reader: networkx
name: ${file_name:path}
path: ???
nodes: ${oc.select:dataset.path,''}  # The file is read as two tables, with these columns.
edges: ${oc.select:dataset.path,''}
id: id
source: source
target: target
