# Run every epoch. Tests the best weights, or with stopping.keep=last the last.
name: none
