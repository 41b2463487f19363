"""One module per value of `dataset.reader`, each with `locate` and `read` (see `load.Reader`)."""
