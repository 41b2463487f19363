# The one 20-per-class split of Luo et al. 2024, drawn from torch's generator as they draw it.
name: luo2024
seed: 123
