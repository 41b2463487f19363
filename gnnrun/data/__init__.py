"""Files -> Graph. NumPy and SciPy only, so that a cached graph opens without torch."""
