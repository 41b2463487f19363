"""What plain and fused dropout share, so that both drop at the same rate."""


def drop_threshold(rate: float) -> int:
    """32 random bits fall below this with probability `rate`."""
    return min(round(rate * 2**32), 2**32 - 1)
