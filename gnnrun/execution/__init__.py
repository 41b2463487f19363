"""Jobs -> finished folders, in this process, in workers or under torchrun."""
