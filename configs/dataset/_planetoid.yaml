defaults: [_transforms, /preprocessing/row, _self_]
reader: planetoid
url: https://github.com/kimiyoung/planetoid/raw/master/data
drop_self_loops: true  # As PyG does. CiteSeer has 124 and PubMed 3.
classes: null  # The files number their classes and do not name them.
