# The splits of Luo et al. 2024: stored ones, or on a citation graph their one 20-per-class draw.
name: luo2024
seed: 123  # Of that draw, which uses torch's generator as they do.
