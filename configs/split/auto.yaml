# public where the dataset has a split of its own, otherwise a stratified 60/20/20.
name: auto
seed: 0  # Chooses the test nodes. Each run's own seed divides the others.
fixed: false  # Give every run the same training and validation nodes too.
redraw_test: false  # Draw new test nodes for each run, and let copies fall on either side.
