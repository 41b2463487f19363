# TensorBoard event files as well, in each seed's folder.
name: tensorboard
