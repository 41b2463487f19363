"""The type and range of every setting, and validation. The values are in the folder `configs/`."""
