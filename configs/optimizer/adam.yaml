# Adam, with weight decay as an L2 term in the gradient.
name: adam
