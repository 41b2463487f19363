# For your own tables: the earliest 60% of the labelled nodes train, and the latest 20% test.
name: time
column: ???  # Holds dates or numbers. It is no feature, unless dataset.keep names it.
train: 0.6
val: 0.2
undated: null  # What labelled nodes without a time are: train or unused. null refuses them.
