"""One module per model family. A module that defines `Options` is a value of `model.name`."""
