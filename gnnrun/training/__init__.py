"""The loop, and what it needs: batches, evaluation, stopping, checkpoints and devices."""
