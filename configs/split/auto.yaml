# public where the dataset has a split of its own, otherwise a stratified 60/20/20.
name: auto
