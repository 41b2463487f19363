"""From a command line to finished jobs. Hydra is used here and nowhere below."""
