# Correct & Smooth the predictions with the training labels (Huang et al. 2021).
name: correct_smooth
steps: 50
correct_alpha: 0.87
correct_normalize: column  # symmetric (D^-½ A D^-½), row (D⁻¹A) or column (AD⁻¹).
smooth_alpha: 0.81
smooth_normalize: symmetric
