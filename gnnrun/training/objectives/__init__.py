"""What is particular to each task, one to a file: its loss, its scores and its predictions."""
