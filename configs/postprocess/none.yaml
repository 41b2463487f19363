# Score the model's own predictions.
name: none
