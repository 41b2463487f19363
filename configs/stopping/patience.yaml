# Stop after stopping.patience epochs without a better stopping.monitor.
name: patience
