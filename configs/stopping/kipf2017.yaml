# Stop once validation loss, with its L2 term, exceeds its recent mean. Tests the last weights.
name: kipf2017
window: 10
