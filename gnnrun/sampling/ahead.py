"""Making each batch while the one before it trains."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")


def one_ahead(make: Callable[[Item], Made], items: Sequence[Item]) -> Iterator[Made]:
    """`map(make, items)`, on a thread that stays one item ahead. There must be an item."""
    with ThreadPoolExecutor(1, "gnnrun-sampler") as thread:
        ahead = thread.submit(make, items[0])
        for item in items[1:]:
            made = ahead.result()
            ahead = thread.submit(make, item)
            yield made
        yield ahead.result()
