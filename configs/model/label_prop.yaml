# Label propagation. Uses no features and does not train.
name: label_prop
steps: 50
alpha: 0.9
normalize: column  # symmetric (D^-½ A D^-½), row (D⁻¹A) or column (AD⁻¹).
