seed: 0  # The split depends on this and the run's seed, never on the model.
fixed: false  # Give every run the same split.
cycle: null  # Draw only this many splits, and go round them again with further seeds.
