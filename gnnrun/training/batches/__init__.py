"""The steps of an epoch. Each value of `sampler` has a module here with a class `Batches`."""
