"""The words of a command -> jobs. This is the only code that knows Hydra."""
