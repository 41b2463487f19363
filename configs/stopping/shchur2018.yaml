# Patience on validation loss with its L2 term; a tie counts as a gain.
name: shchur2018
patience: 50
