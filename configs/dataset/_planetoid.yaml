defaults: [_transforms, _self_]
reader: planetoid
url: https://github.com/kimiyoung/planetoid/raw/master/data
classes: null  # The files number their classes and do not name them.
