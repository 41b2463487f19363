# For regression: spread the training residuals over the graph (Jia & Benson 2020).
name: residual
steps: 200  # The most steps of conjugate gradients.
